/* The ranks of a job, and which samples fall in which call of MPI. */
import { oncePer } from '../base/memo.js';
import { indices } from '../base/numbers.js';

/** @import { Recording } from './recording.js' */

/** Each rank with its processes and threads, by number and in that order. */
export const ranksOf = oncePer((/** @type {Recording} */ { ranks, processes, threads }) => {
    /** @type {Map<number, Recording['ranks'][0] & {processes: number[], threads: number[]}>} */
    const all = new Map(
        ranks.map((rank) => [rank.number, { ...rank, processes: [], threads: [] }]),
    );
    processes.forEach(({ rank }, i) => all.get(rank)?.processes.push(i));
    threads.forEach(({ process }, i) => all.get(processes[process].rank)?.threads.push(i));
    return all;
});

/** Blue and orange are left out: lanes use them for user and kernel time. The last colour is for
 * all remaining calls. */
const CALL_COLOURS = ['green', 'pink', 'yellow', 'red', 'sky', 'grey'];

const UNNAMED = '(unnamed call of MPI)';

/** For each node of the stacks, the outermost call of MPI on the way to it, or ''. @param {Recording} recording */
function callsOfNodes({ calls, functions }) {
    const names = Array.from(calls.key, () => '');
    for (let node = 1; node < names.length; node++) {
        const [outer, own] = [names[calls.parent[node]], functions[calls.key[node]].mpiCall];
        names[node] = own === undefined || (outer && outer !== UNNAMED) ? outer : own || UNNAMED;
    }
    return names;
}

/** `groups` are the calls, costliest first. `groupOfSpot` counts them from 1, and 0 is outside MPI. */
export const mpiOf = oncePer((/** @type {Recording} */ recording) => {
    const { samples, spots } = recording;
    const ofNode = callsOfNodes(recording);
    const bySpot = new Float64Array(spots.call.length);
    for (let i = 0; i < samples.cost.length; i++) bySpot[samples.spot[i]] += samples.cost[i];
    /** @type {Map<string, number>} */
    const costs = new Map();
    spots.call.forEach((node, spot) => {
        if (ofNode[node]) costs.set(ofNode[node], (costs.get(ofNode[node]) ?? 0) + bySpot[spot]);
    });
    const names = [...costs].sort((a, b) => b[1] - a[1]).map(([name]) => name);
    const most = CALL_COLOURS.length;
    return {
        groups: indices(Math.min(names.length, most)).map((i) => ({
            name: i === most - 1 && names.length > most ? 'other calls of MPI' : names[i],
            colour: CALL_COLOURS[i],
        })),
        groupOfSpot: Uint8Array.from(spots.call, (node) =>
            Math.min(names.indexOf(ofNode[node]) + 1, most),
        ),
    };
});
