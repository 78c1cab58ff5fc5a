/* Where the heap was allocated, and how much of it was live when. */
import { memo, oncePer } from '../base/memo.js';
import { extent, indices, spanOf } from '../base/numbers.js';
import { hiderFor } from './search.js';
import { sumBy } from './tree.js';

/** @import { Recording } from './recording.js' */
/** @import { Range } from './state.js' */

/** The last is for all other sites. */
const SITE_COLOURS = ['blue', 'orange', 'green', 'pink', 'sky', 'yellow', 'grey'];

/** @param {Recording} recording @param {string} hide */
function findSites({ lines, places, functions, spots }, hide) {
    const hides = hiderFor(hide);
    const isShown = functions.map((each) => !hides?.(each));
    const [own, shown] = [0, 1].map(() => new Uint32Array(lines.key.length));
    for (let node = 1; node < own.length; node++) {
        const [above, place] = [lines.parent[node], lines.key[node]];
        const id = places.function[place];
        shown[node] = isShown[id] ? place : shown[above];
        own[node] = isShown[id] && functions[id].own ? place : own[above];
    }
    return spots.line.map((node) => own[node] || shown[node] || lines.key[node]);
}

const siteFinderOf = oncePer((/** @type {Recording} */ _) => memo(findSites));

/**
 * Each spot's site: its innermost place in own code, or else its innermost, that is not hidden.
 * @param {Recording} recording @param {string} hide
 */
export function siteOfSpot(recording, hide) {
    const shared = recording.inCost('allocated');
    return siteFinderOf(shared)(shared, hide);
}

/** @param {Recording} recording @param {number} place */
export function describeSite({ places, functions, files }, place) {
    const { bare, module } = functions[places.function[place]];
    const [file, line] = [places.file[place], places.line[place]];
    return { name: bare, where: file ? `${files[file].path.split('/').at(-1)}:${line}` : module };
}

/**
 * The bytes that some threads' blocks had live at `count` even steps of a range: a row for each group.
 * @param {Recording} live In that cost. @param {number[]} threads @param {Range} range @param {number} count
 * @param {{groupOfSpot: Uint8Array, groups: unknown[]}} grouping @param {(block: number) => boolean} [takes]
 */
export function liveOver({ samples }, threads, [from, to], count, { groupOfSpot, groups }, takes) {
    const { spot, cost, ends, lives = { born: [], died: [] } } = samples;
    const { born, died } = lives;
    /* Each step's change at first. A step is at the middle of its part of the range. */
    const rows = groups.map(() => new Float64Array(count + 1));
    const scale = count / (to - from);
    const stepAfter = (/** @type {number} */ time) =>
        Math.min(Math.max(Math.floor((time - from) * scale + 0.5), 0), count);
    for (const thread of threads) {
        for (let [i, end] = spanOf(ends, thread); i < end; i++) {
            const first = stepAfter(born[i]);
            const last = stepAfter(died[i]);
            if (first === last || (takes && !takes(i))) continue;
            rows[groupOfSpot[spot[i]]][first] += cost[i];
            rows[groupOfSpot[spot[i]]][last] -= cost[i];
        }
    }
    return rows.map((changes) => {
        let sum = 0;
        /* Under half a byte is what rounding left. */
        return changes.subarray(0, count).map((change) => ((sum += change) < 0.5 ? 0 : sum));
    });
}

/** @param {Recording} live @param {string} hide */
function groupSites(live, hide) {
    const { spot, cost, lives = { born: [], died: [] } } = live.samples;
    const sites = siteOfSpot(live, hide);
    const bySpot = new Float64Array(sites.length);
    for (let i = 0; i < cost.length; i++)
        bySpot[spot[i]] += cost[i] * (Math.min(lives.died[i], live.duration) - lives.born[i]);
    const areas = sumBy(bySpot, sites, live.places.line.length);
    const ranked = indices(areas.length)
        .filter((place) => areas[place] > 0)
        .sort((a, b) => areas[b] - areas[a]);
    const named = ranked.slice(0, SITE_COLOURS.length - 1);
    return {
        groups: [
            ...named.map((place, i) => ({
                ...describeSite(live, place),
                place,
                colour: SITE_COLOURS[i],
            })),
            {
                name: 'other sites',
                where: '',
                place: -1,
                colour: SITE_COLOURS[SITE_COLOURS.length - 1],
            },
        ],
        groupOfSpot: Uint8Array.from(sites, (place) =>
            named.includes(place) ? named.indexOf(place) : named.length,
        ),
    };
}

const grouperOf = oncePer((/** @type {Recording} */ _) => memo(groupSites));

/** The sites that held most over the run, by bytes times their lives, and one group for the rest. @param {Recording} recording @param {string} hide */
export function largestSites(recording, hide) {
    const live = recording.inCost('live');
    return grouperOf(live)(live, hide);
}

/** Of all calls. Fewer temporary ones at a site are not worth pointing out. */
const NOTICEABLE_CHURN = 0.05;

/** Whether to point a site out for its short-lived blocks. @param {number} temporary @param {number} calls @param {number} allCalls */
export function isChurn(temporary, calls, allCalls) {
    return temporary > Math.max(calls / 2, NOTICEABLE_CHURN * allCalls);
}

/** @param {Recording} recording @param {string} hide */
function findChurn(recording, hide) {
    const sites = siteOfSpot(recording, hide);
    const [temporary, calls] = ['temporary', 'allocations'].map((name) => {
        const { cost, spot } = recording.inCost(name).samples;
        return sumBy(sumBy(cost, spot, sites.length), sites, recording.places.line.length);
    });
    const [place, all] = [
        temporary.indexOf(extent(temporary).high),
        calls.reduce((a, b) => a + b, 0),
    ];
    return isChurn(temporary[place], calls[place], all)
        ? { ...describeSite(recording, place), share: Math.min(temporary[place] / all, 1) }
        : undefined;
}

const churnFinderOf = oncePer((/** @type {Recording} */ _) => memo(findChurn));

/** The site with most short-lived blocks in the whole run, if it is worth pointing out. @param {Recording} recording @param {string} hide */
export function worstChurn(recording, hide) {
    const live = recording.inCost('live');
    return churnFinderOf(live)(live, hide);
}
