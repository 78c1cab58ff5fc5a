/* The paths that a run repeats, as src/analysis/page/paths.c describes them. Times are those of the
 * page: microseconds in a recording, and instructions in a trace. */
import { lowerBound } from '../base/numbers.js';

/**
 * @typedef {object} Step
 * @property {string} name Of its function.
 * @property {string} [label] In a recording: its name in the path.
 * @property {string} module
 * @property {string} file Or ''.
 * @property {number} line Or 0.
 * @property {string} [text] Of that line.
 * @property {number} share Of the whole run, over all occurrences.
 * @property {number} [missRate] Simulated D1 misses for each thousand instructions.
 * @property {number} [typical] Mean seconds in the path's usual occurrences, if it has enough.
 * @property {number} [slowest] The same in its slowest 5%.
 * @property {boolean} [isTied] The samples do not tell that it comes after the step before it.
 *
 * @typedef {object} Runs In order of time. A run is one occurrence, or many that lie close together.
 * @property {number} thread
 * @property {number[]} start
 * @property {number[]} end
 * @property {number[]} busy The time inside its occurrences.
 * @property {number[]} count
 *
 * @typedef {object} Path
 * @property {string} name
 * @property {number} count
 * @property {number} share
 * @property {number} length In steps. Of a very long path, `steps` has only the first.
 * @property {number} [missRate]
 * @property {number} [typical] Of an event loop, without its poll.
 * @property {number} [slowest]
 * @property {number[]} reuses How often it came again after 0 steps, 1, 2 to 3, 4 to 7 and so on.
 * @property {Step[]} steps
 * @property {Runs[]} threads
 *
 * @typedef {object} HotPaths
 * @property {Path[]} paths The hottest first.
 * @property {string} basis "Counted" or "Sampled".
 * @property {string} [cost] In a recording: what the shares are of.
 * @property {string} [absence] Why none were looked for.
 */

/** The indices of the runs that touch a range, from the first up to the last. @param {Runs} runs @param {number} from @param {number} to */
export function runsBetween({ start, end }, from, to) {
    return [lowerBound(end, from), lowerBound(start, to)];
}
