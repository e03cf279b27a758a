from tactics._cli.main import main

main()
