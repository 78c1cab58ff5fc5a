/* A trace as src/analysis/page/trace_content.c describes it, and what its panels share. */
import { COLOURS } from '../base/canvas.js';
import { formatShare, formatWhole } from '../base/format.js';

/** @import { TipRow } from '../frame/tooltip.js' */
/** @import { HotPaths } from '../paths/model.js' */

/**
 * @typedef {object} Counts
 * @property {number} accesses
 * @property {number} d1 Misses, as is `ll`.
 * @property {number} ll
 * @property {number[]} causes Of the D1 misses, in the order of CAUSES.
 * @property {number} fetched Bytes that those misses brought, of which `used` were touched.
 * @property {number} used
 *
 * @typedef {{name: string, offset: number, size: number, counts: Counts}} Member
 * @typedef {{name: string, size: number, parts: Member[]}} Layout
 *
 * @typedef {object} Variable
 * @property {string} name
 * @property {string} owner The function that declares or allocates it, or ''.
 * @property {string} scope
 * @property {string} place
 * @property {number} size Or 0.
 * @property {Counts} counts
 * @property {boolean} isTyped Its type is known.
 * @property {Layout | null} layout Of it, or of its elements.
 * @property {number[]} setHits For each run of `setsTogether` sets, as is `setMisses`.
 * @property {number[]} setMisses
 * @property {number[]} curve Misses for each of `sizes`.
 *
 * @typedef {{program: string, pid: number, start: number, instructions: number, counts: Counts}} Slice
 * @typedef {{size: number, ways: number, line: number}} Shape
 *
 * @typedef {object} Trace
 * @property {string} trace Its path.
 * @property {string} command
 * @property {string[]} warnings
 * @property {boolean} lostNames A warning says that a binary has changed or gone.
 * @property {number} skipped_instructions Those that ran while tracing was off.
 * @property {{i1: Shape, d1: Shape, ll: Shape, policy: string}} caches
 * @property {Counts} totals
 * @property {Variable[]} variables Most D1 misses first. The last may stand for all the rest.
 * @property {number} variableCount
 * @property {number} setsTogether
 * @property {number[]} sizes Of caches, in bytes.
 * @property {Slice[]} slices
 * @property {HotPaths & {duration: number}} hot
 *
 * @typedef {{variable: number, path: number, panel: string, heat: string, theme: string}} TraceState
 * @typedef {{trace: Trace, state: TraceState, update: (changes: Partial<TraceState>) => void}} TraceApp
 */

export const CAUSES = [
    { label: 'Cold', colour: 'grey' },
    { label: 'Capacity', colour: 'heat-2' },
    { label: 'Conflict', colour: 'heat-4' },
];

/** The number of variables that get a colour of their own. */
export const COLOURED = 6;

export const BASIS = 'Accesses are counted, and misses simulated.';

/** @param {number} index */
export function variableColour(index) {
    return index < COLOURED ? COLOURS[index] : 'grey';
}

/** @param {Variable} variable */
export function variableLabel({ name, owner, scope }) {
    return owner && scope !== 'heap' ? `${name} in ${owner}` : name;
}

/** @param {number} part @param {number} whole */
export function formatPart(part, whole) {
    return whole ? formatShare(part / whole) : '';
}

/** @param {Counts} counts @returns {TipRow[]} */
export function countRows({ accesses, d1, ll, causes }) {
    return [
        { label: 'Accesses', value: formatWhole(accesses) },
        { label: 'D1 misses', value: formatWhole(d1) },
        ...CAUSES.map(({ label, colour }, i) => ({
            label,
            colour: `var(--${colour})`,
            value: formatWhole(causes[i]),
        })),
        { label: 'LL misses', value: formatWhole(ll) },
        { note: BASIS },
    ];
}
