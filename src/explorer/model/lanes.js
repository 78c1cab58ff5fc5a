/* Carries the lanes of a layout from one recording to another. A layout names threads by their
 * order, which differs from run to run, so each lane goes to a thread of the name that it had. */
import { laneOf } from './layout.js';
import { resolveOwner } from './owners.js';
import { PRESETS } from './presets.js';

/** @import { Strip } from './layout.js' */
/** @import { Recording } from './recording.js' */

/** For a lane of one thread by its order. @param {Recording[]} recordings @param {Strip} strip */
function threadOf(recordings, strip) {
    const lane = laneOf(strip);
    if (!lane?.owner.startsWith('thread#')) return undefined;
    const threads = recordings[lane.recording]?.threads;
    return threads ? { ...lane, threads, order: Number(lane.owner.split('#')[1]) } : undefined;
}

/** Notes the thread of each lane that the user has renamed. @param {Recording[]} recordings @param {Strip[]} strips */
export function withThreadNames(recordings, strips) {
    return strips.map((strip) => {
        const lane = threadOf(recordings, strip);
        const thread = lane?.threads[lane.order]?.name ?? strip.name;
        return thread === strip.name ? strip : { ...strip, thread };
    });
}

/** @typedef {NonNullable<ReturnType<typeof threadOf>> & {name: string}} Lane */

/** The tests of a thread for a lane, best first. @type {((lane: Lane, thread: number) => boolean)[]} */
const MATCHES = [
    ({ threads, name, order }, thread) => thread === order && threads[thread].name === name,
    ({ threads, name }, thread) => threads[thread].name === name,
    ({ order }, thread) => thread === order,
    () => true,
];

/** For each old lane, by recording and owner, its thread here. @param {Lane[]} lanes */
function matchThreads(lanes) {
    /** @type {Map<string, number>} */
    const matched = new Map();
    const taken = new Set();
    for (const matches of MATCHES) {
        for (const lane of lanes) {
            const key = `${lane.recording} ${lane.owner}`;
            if (matched.has(key)) continue;
            const thread = lane.threads.findIndex(
                (_, i) => matches(lane, i) && !taken.has(`${lane.recording} ${i}`),
            );
            if (thread < 0) continue;
            matched.set(key, thread);
            taken.add(`${lane.recording} ${thread}`);
        }
    }
    return matched;
}

/** The first screen's lanes whose threads are in none of these. @param {Recording[]} recordings @param {Strip[]} strips */
function missingLanes(recordings, strips) {
    const threadsIn = (/** @type {Strip} */ strip) => {
        const lane = laneOf(strip);
        if (!lane || !recordings[lane.recording]) return [];
        const { threads } = resolveOwner(recordings[lane.recording], lane.owner);
        return threads.map((thread) => `${lane.recording} ${thread}`);
    };
    const shown = new Set(strips.flatMap(threadsIn));
    return PRESETS.beside
        .build(recordings)
        .filter((strip) => laneOf(strip) && !threadsIn(strip).some((each) => shown.has(each)));
}

/**
 * `renamed` counts the lanes that got a thread of another name, and `dropped` those for which none
 * was left. `missing` has the lanes of the threads that got none.
 * @param {Recording[]} recordings @param {Strip[]} loaded
 */
export function fitLanes(recordings, loaded) {
    const matched = matchThreads(
        loaded.flatMap((strip) => {
            const lane = threadOf(recordings, strip);
            return lane ? { ...lane, name: strip.thread ?? strip.name } : [];
        }),
    );
    let renamed = 0;
    const strips = loaded.flatMap(({ thread: oldName, ...strip }) => {
        const layers = strip.layers.map((layer) => {
            const thread = matched.get(`${layer.recording} ${layer.owner}`);
            return thread === undefined ? layer : { ...layer, owner: `thread#${thread}` };
        });
        const lane = threadOf(recordings, strip);
        if (!lane) return { ...strip, layers };
        const thread = lane.threads[matched.get(`${lane.recording} ${lane.owner}`) ?? -1];
        if (!thread) return [];
        const name = thread.name === oldName ? strip.name : thread.name;
        renamed += Number(name !== strip.name);
        return { ...strip, layers, name };
    });
    const dropped = loaded.length - strips.length;
    return { strips, renamed, dropped, missing: missingLanes(recordings, strips) };
}
