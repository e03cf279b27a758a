"""What the shell offers at a Tab. Where nothing here fits, it falls back on file names."""

from glob import escape, glob


def scenarios(incomplete: str) -> list[str]:
    from tactics._scenario.files import bundled

    return _fitting(incomplete, list(bundled()), ".toml")


def policies(incomplete: str) -> list[str]:
    from tactics._policies.policy import POLICIES

    names = [name for name, each in POLICIES.all().items() if each.form != "movement"]
    return _fitting(incomplete, names, ".py")


def engines(incomplete: str) -> list[str]:
    return [name for name in ("auto", "compiled", "mesa") if name.startswith(incomplete)]


def _fitting(incomplete: str, names: list[str], suffix: str) -> list[str]:
    files = sorted(glob(f"{escape(incomplete)}*{suffix}"))
    return [name for name in names if name.startswith(incomplete)] + files
