"""A plugin. Try it: tactics tournament mixed --challenger examples/finisher.py"""

import tactics


@tactics.ranking
def finisher(me, enemy):
    """Shoot the weakest enemy that is not already doomed."""
    return enemy.doomed, enemy.life
