/* The layouts that a page offers. They are ordinary strips, which the user may go on to edit. */
import { nthColour } from '../base/canvas.js';
import { formatWhole } from '../base/format.js';
import { oncePer } from '../base/memo.js';
import { indices, spanOf } from '../base/numbers.js';
import { heapHeight } from '../layers/heap.js';
import { mpiHeight } from '../layers/mpi.js';
import { pathsHeight } from '../layers/paths.js';
import { phaseBand } from '../layers/phases.js';
import { ranksHeight } from '../layers/ranks.js';
import { waitsHeight } from '../layers/waits.js';
import { quoteName } from './expression.js';
import { HIGHEST_STRIP, makeLayer, MAX_STRIPS } from './layout.js';
import { mpiOf, ranksOf } from './ranks.js';
import { hasCost, instanceSpan } from './recording.js';

/** @import { Layer, Strip } from './layout.js' */
/** @import { Recording } from './recording.js' */
/** @import { State } from './state.js' */

const MAX_LANES = 256;
const MAX_RANK_LANES = 1536;
/** With more lanes than this, they go below the other strips, so that those stay in sight. */
const FEW_LANES = 6;
const MAX_COUNTER_STRIPS = 16;

/** @param {string} name @param {number} height @param {Partial<Layer>[]} layers @returns {Strip} */
function strip(name, height, ...layers) {
    return { name, height: Math.min(height, HIGHEST_STRIP), layers: layers.map(makeLayer) };
}

/** @param {number[]} span */
const lengthOf = ([begin, end]) => end - begin;

/** The first thread that has markers, or -1. @param {Recording} recording */
function leadingThread(recording) {
    return recording.threads.findIndex((_, i) => lengthOf(instanceSpan(recording, i)) > 0);
}

/** @param {Recording} recording */
function phaseStrips(recording) {
    const leader = leadingThread(recording);
    if (leader < 0)
        return recording.foundPhases.length ? [strip('Found phases', 26, { kind: 'found' })] : [];
    /* Each rank has its own, in its lane. */
    if (isJob(recording)) return [];
    const owner = `thread#${leader}`;
    return [strip('Phases', phaseBand(recording, [leader]) + 4, { kind: 'phases', owner })];
}

/** @param {Recording} recording */
function pathStrips({ hot: { paths } }) {
    return paths.length ? [strip('Hot paths', pathsHeight(paths.length), { kind: 'paths' })] : [];
}

/** The busiest threads, in their own order, but those without samples come last. @param {Recording} recording */
function threadLanes(recording) {
    const { threads, cost } = recording;
    /* Every thread waits, so under that cost it is running which makes one busy. */
    const { ends } = recording.inCost(
        cost.streams.includes('wait') && cost.name !== 'blocked' ? 'cpu' : cost.name,
    ).samples;
    const samples = threads.map((_, i) => lengthOf(spanOf(ends, i)));
    const shown = indices(threads.length).sort((a, b) => samples[b] - samples[a]);
    const leader = leadingThread(recording);
    return shown
        .slice(0, MAX_LANES)
        .sort((a, b) => Number(!samples[a]) - Number(!samples[b]) || a - b)
        .map((i) => {
            const owner = `thread#${i}`;
            const band = i === leader ? 0 : phaseBand(recording, [i]);
            const axis = recording.mostPerThread === Infinity ? 'samples' : '';
            const lane = { kind: 'samples', owner, axis };
            return strip(
                threads[i].name,
                28 + band,
                lane,
                ...(band ? [{ kind: 'phases', owner }] : []),
            );
        });
}

/** @param {Recording} recording */
const isJob = ({ ranks }) => ranks.length > 1;

/** @param {Recording} recording */
function rankLanes(recording) {
    const ranks = [...ranksOf(recording).values()].slice(0, MAX_RANK_LANES);
    return ranks.map(({ number, threads }) => {
        const [name, owner] = [`rank ${number}`, `rank:${number}`];
        const band = phaseBand(recording, threads);
        return strip(
            name,
            28 + band,
            { kind: 'samples', owner, axis: name },
            ...(mpiOf(recording).groups.length ? [{ kind: 'mpi', owner, axis: name }] : []),
            ...(band ? [{ kind: 'phases', owner }] : []),
        );
    });
}

/** @param {Recording} recording */
function jobStrips(recording) {
    const { length } = recording.ranks;
    const hasCalls = length > 0 && mpiOf(recording).groups.length > 0;
    return [
        ...(hasCalls ? [strip('In MPI (sampled)', mpiHeight(recording), { kind: 'mpi' })] : []),
        ...(length > FEW_LANES
            ? [strip('Ranks (sampled)', ranksHeight(length), { kind: 'ranks' })]
            : []),
    ];
}

/** @param {Recording} recording */
function waitStrips(recording) {
    return recording.cost.streams.includes('wait')
        ? [strip('Waits (sampled)', waitsHeight(recording), { kind: 'waits' })]
        : [];
}

/** Says so if some have no lane. @param {Recording} recording */
export function laneWarnings(recording) {
    const [count, most, which, what] = isJob(recording)
        ? [recording.ranks.length, MAX_RANK_LANES, 'first', 'ranks']
        : [recording.threads.length, MAX_LANES, 'busiest', 'threads'];
    if (count <= most) return [];
    return [
        `only the ${which} ${formatWhole(most)} of ${formatWhole(count)} ${what} have a lane; all are in the totals`,
    ];
}

/** Each is shown where the recording has what it `needs`. */
const METRIC_STRIPS = [
    { name: 'Memory', needs: ['rss'], value: 'rss', colour: 'green' },
    { name: 'Page faults', needs: ['faults'], value: 'faults/wall', colour: 'red' },
    {
        name: 'Instructions a cycle',
        needs: ['instructions', 'cycles'],
        value: 'instructions/cycles',
        colour: 'sky',
    },
];

/** @param {Recording} recording */
function metricStrips({ counters }) {
    const names = counters.map(({ name }) => name);
    const own = counters.filter((counter) => counter.own).slice(0, MAX_COUNTER_STRIPS);
    return [
        ...METRIC_STRIPS.filter(({ needs }) => needs.every((name) => names.includes(name))),
        ...own.map(({ name }) => ({ name, value: quoteName(name), colour: 'pink' })),
    ].map(({ name, value, colour }) =>
        strip(name, 38, { kind: 'area', value, colour, axis: name }),
    );
}

/** @param {Recording} recording @param {number} index */
function stripsFor(recording, index) {
    const lanes = isJob(recording) ? rankLanes(recording) : threadLanes(recording);
    const cpu = { kind: 'area', axis: 'cores' };
    const rows = Math.min(recording.sections.length + 1, 8);
    return [
        ...phaseStrips(recording),
        strip('CPU', 54, cpu, { ...cpu, value: 'system/wall', colour: 'orange' }),
        ...waitStrips(recording),
        ...(hasCost(recording, 'live')
            ? [strip('Live heap (sampled)', heapHeight(recording), { kind: 'heap' })]
            : []),
        ...jobStrips(recording),
        ...(lanes.length <= FEW_LANES ? lanes : []),
        ...metricStrips(recording),
        strip('Hot sections', 24 + 14 * rows, { kind: 'sections' }),
        ...pathStrips(recording),
        ...(lanes.length > FEW_LANES ? lanes : []),
    ].map((each) => ({
        ...each,
        layers: each.layers.map((layer) => ({ ...layer, recording: index })),
    }));
}

/** The strips of all recordings, with those of one name together. @param {Recording[]} recordings */
function counterparts(recordings) {
    /** @type {Map<string, Strip[]>} */
    const groups = new Map();
    for (const each of recordings.flatMap(stripsFor)) {
        const { kind, owner } = each.layers[0];
        const key = kind === 'samples' ? owner : `:${each.name}`;
        groups.set(key, [...(groups.get(key) ?? []), each]);
    }
    return [...groups.values()];
}

/** Metrics become lines in one strip. @param {Strip[]} group */
function overlay(group) {
    if (group[0].layers[0].kind !== 'area') return group;
    const lines = group.map(({ layers: [first] }) => ({
        ...first,
        kind: 'line',
        colour: nthColour(first.recording),
    }));
    return [strip(group[0].name, 24 + 16 * lines.length, ...lines)];
}

/** @type {Record<string, {title: string, build: (recordings: Recording[]) => Strip[]}>} */
export const PRESETS = {
    beside: {
        title: 'Side by side',
        build: (all) => (all.length > 1 ? counterparts(all).flat() : stripsFor(all[0], 0)),
    },
    overlaid: { title: 'Overlaid', build: (all) => counterparts(all).flatMap(overlay) },
    apart: { title: 'One after another', build: (all) => all.flatMap(stripsFor) },
};

const builtFor = oncePer((/** @type {Recording[]} */ recordings) =>
    oncePer((/** @type {PRESETS[string]} */ preset) =>
        preset.build(recordings).slice(0, MAX_STRIPS),
    ),
);

/** @param {Recording[]} recordings @param {State} state */
export function stripsOf(recordings, state) {
    return state.layout ?? builtFor(recordings)(PRESETS[state.preset]);
}
