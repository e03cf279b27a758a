"""Results as people read them: words, tables, pages, plots and files. Knows no study by name."""
