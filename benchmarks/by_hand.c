/* Two of the battles with their rules and policies fixed, to show what one core can do.
 *
 *   by_hand skirmish SIZE POLICY POLICY BATTLES     weakest, random or sticky-random
 *   by_hand spqrisk ATTACKERS DEFENDERS BATTLES
 *
 * The last word printed is the battles a second.
 */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#define LIMIT 128

static uint64_t stream;

static inline uint32_t pick(uint32_t count) {
    uint64_t bits = (stream += 0x9E3779B97F4A7C15ull);
    bits = (bits ^ (bits >> 30)) * 0xBF58476D1CE4E5B9ull;
    bits = (bits ^ (bits >> 27)) * 0x94D049BB133111EBull;
    return ((bits >> 32) * count) >> 32;
}

struct side { char policy; int living, health[LIMIT], pending[LIMIT], aim[LIMIT]; };

static inline void fire(struct side *own, struct side *foe) {
    const int shooters = own->living, enemies = foe->living;
    switch (own->policy) {
    case 'w': {
        int low = 0;
        for (int enemy = 1, health = foe->health[0]; enemy < enemies; enemy++)
            if (foe->health[enemy] < health) health = foe->health[low = enemy];
        foe->pending[low] += shooters;
        break;
    }
    case 'r':
        for (int unit = 0; unit < shooters; unit++) foe->pending[pick(enemies)]++;
        break;
    default:
        for (int unit = 0; unit < shooters; unit++) {
            if (own->aim[unit] < 0) own->aim[unit] = pick(enemies);
            foe->pending[own->aim[unit]]++;
        }
    }
}

static inline void land(struct side *own, struct side *foe) {
    int fallen = 0;
    for (int unit = 0, living = own->living; unit < living; unit++) {
        own->health[unit] -= own->pending[unit];
        own->pending[unit] = 0;
        fallen += own->health[unit] < 1;
    }
    for (int unit = own->living - 1; fallen; unit--) {
        if (own->health[unit] > 0) continue;
        int last = --own->living; /* The last in line takes its place. */
        fallen--;
        own->health[unit] = own->health[last];
        own->aim[unit] = own->aim[last];
        for (int enemy = 0; enemy < foe->living; enemy++) {
            int aim = foe->aim[enemy];
            foe->aim[enemy] = aim == unit ? -1 : aim == last ? unit : aim;
        }
    }
}

static double skirmish(int size, char first, char second) {
    static struct side sides[2];
    for (int n = 0; n < 2; n++) {
        sides[n].policy = n ? second : first;
        sides[n].living = size;
        for (int unit = 0; unit < size; unit++) sides[n].health[unit] = 50, sides[n].aim[unit] = -1;
    }
    while (sides[0].living && sides[1].living) {
        fire(sides, sides + 1), fire(sides + 1, sides);
        land(sides, sides + 1), land(sides + 1, sides);
    }
    int margin = 0;
    for (int n = 0; n < 2; n++)
        for (int unit = 0; unit < sides[n].living; unit++)
            margin += (2 * n - 1) * sides[n].health[unit];
    return 2.0 * margin / size;
}

static inline int larger(int a, int b) { return a > b ? a : b; }
static inline int smaller(int a, int b) { return a < b ? a : b; }

struct hand { int high, middle, low; };

static inline struct hand throw(int troops) {
    int a = 1 + pick(6), b = troops > 1 ? 1 + pick(6) : 0, c = troops > 2 ? 1 + pick(6) : 0;
    int high = larger(a, larger(b, c)), low = smaller(a, smaller(b, c));
    return (struct hand){high, a + b + c - high - low, low};
}

static double spqrisk(int attackers, int defenders) {
    while (attackers > 0 && defenders > 0) {
        struct hand a = throw(attackers), d = throw(defenders);
        int pairs = smaller(3, smaller(attackers, defenders));
        int won = (a.high > d.high) + ((pairs > 1) & (a.middle > d.middle))
                + ((pairs > 2) & (a.low > d.low));
        attackers -= pairs - won;
        defenders -= won;
    }
    return defenders - attackers;
}

int main(int count, char **words) {
    if (count < 5 || count > 6 || (count == 6 && atoi(words[2]) > LIMIT)) return 2;
    int first = atoi(words[2]), second = atoi(words[3]);
    long battles = atol(words[count - 1]);
    double total = 0;
    clock_t began = clock();
    for (long battle = 0; battle < battles; battle++)
        total += count == 6 ? skirmish(first, words[3][0], words[4][0]) : spqrisk(first, second);
    double seconds = (double)(clock() - began) / CLOCKS_PER_SEC;
    printf("mean %.2f rate %.0f\n", total / battles, battles / seconds);
}
