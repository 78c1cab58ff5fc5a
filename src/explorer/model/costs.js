/* Adds up the samples that a selection takes, by the same rules as 'sect report'. */
import { US_PER_SECOND } from '../base/format.js';
import { memo, oncePer } from '../base/memo.js';
import { indices } from '../base/numbers.js';
import { ownerTitle, resolveOwner } from './owners.js';
import {
    CUT_FUNCTION,
    eachSample,
    FIRST_REAL_FUNCTION,
    FIRST_UNSAMPLED_NODE,
    instanceSpan,
    isUnsampledInKernel,
    partIn,
    phasesUnder,
    sampleSpan,
    touchingSpan,
} from './recording.js';
import { shapedForFlame, trimmed } from './shape.js';
import { addUp, outermost, sumBy } from './tree.js';

/** @import { Recording } from './recording.js' */
/** @import { Range, State } from './state.js' */
/** @typedef {ReturnType<typeof addUpSelection>} Costs */

/** @type {Range} */
const ALL_TIME = [0, Infinity];
/** Sums below this are floating-point error left by subtracting samples, and count as 0. */
const ROUNDING_RESIDUE = 1e-11;
/** A spot's cost, kernel cost, count and sum of squared costs lie together in `sums`. */
const FIELDS = 4;

/**
 * This is the page's hottest loop.
 * @param {Recording['samples']} samples @param {number[]} span @param {Uint8Array} takesPhase
 * @param {Float64Array} sums @param {number} sign
 */
function addSamples({ spot, phase, cost, count, inKernel }, span, takesPhase, sums, sign) {
    for (let i = span[0], end = span[1]; i < end; i++) {
        if (takesPhase[phase[i]] === 0) continue;
        const at = (FIELDS * spot[i]) | 0;
        const amount = sign * cost[i];
        sums[at] += amount;
        sums[at + 1] += amount * inKernel[i];
        sums[at + 2] += sign * count[i];
        sums[at + 3] += amount * cost[i];
    }
}

/**
 * The sums have whole samples, by the time of their ends. This puts right those that lasted, and
 * that an end of the range cuts.
 * @param {Recording} recording @param {number} thread @param {Range} range
 * @param {Uint8Array} takesPhase @param {Float64Array} sums
 */
function cutAtEnds(recording, thread, range, takesPhase, sums) {
    const { samples } = recording;
    const { spot, phase, cost, count, inKernel } = samples;
    const [atStart, atEnd] = range.map((time) => touchingSpan(recording, thread, [time, time]));
    for (const [begin, end, had] of [
        [atStart[0], Math.min(atStart[1], atEnd[0]), 1],
        [atEnd[0], atEnd[1], 0],
    ]) {
        for (let i = begin; i < end; i++) {
            if (takesPhase[phase[i]] === 0) continue;
            const [at, part] = [FIELDS * spot[i], partIn(samples, i, range)];
            sums[at] += (part - had) * cost[i];
            sums[at + 1] += (part - had) * cost[i] * inKernel[i];
            sums[at + 2] += (Number(part > 0) - had) * count[i];
            sums[at + 3] += (part ** 2 - had) * cost[i] ** 2;
        }
    }
}

/** Running sums for the last selection. A nearby range is computed by adding and subtracting only
 * the samples at its ends. */
const lastSumsOf = oncePer((/** @type {Recording} */ { spots }) => ({
    key: '',
    range: [0, 0],
    sums: new Float64Array(FIELDS * spots.line.length),
}));

/** @param {Recording} recording @param {number[]} threads @param {Range} range @param {Uint8Array} takesPhase */
function sumsOfHeap(recording, threads, range, takesPhase) {
    const { spot, phase, count, chance = [] } = recording.samples;
    const sums = new Float64Array(FIELDS * recording.spots.line.length);
    eachSample(recording, threads, range, (i, cost) => {
        if (takesPhase[phase[i]] === 0) return;
        sums[FIELDS * spot[i]] += cost;
        sums[FIELDS * spot[i] + 2] += count[i];
        sums[FIELDS * spot[i] + 3] += cost ** 2 * (1 - chance[i]);
    });
    return sums;
}

/** @param {Recording} recording @param {number[]} threads @param {Range} range @param {Uint8Array} takesPhase */
function sumsOfSamples(recording, threads, range, takesPhase) {
    const last = lastSumsOf(recording);
    let { sums } = last;
    const key = `${threads} ${takesPhase}`;
    const [from, to] = range.map((time) => Math.min(time, recording.duration));
    const distance = Math.abs(from - last.range[0]) + Math.abs(to - last.range[1]);
    if (key !== last.key || distance > to - from) {
        sums.fill(0);
        last.range = [from, from];
    }
    /* Each pair is a range of time to add, or to subtract if its ends are reversed. */
    const moves = [
        [from, last.range[0]],
        [last.range[1], to],
    ];
    for (const [first, second] of moves) {
        for (const thread of threads) {
            const span = sampleSpan(recording, thread, [
                Math.min(first, second),
                Math.max(first, second),
            ]);
            addSamples(recording.samples, span, takesPhase, sums, first < second ? 1 : -1);
        }
    }
    Object.assign(last, { key, range: [from, to] });
    if (recording.samples.length) {
        sums = sums.slice();
        for (const thread of threads) cutAtEnds(recording, thread, [from, to], takesPhase, sums);
    }
    return sums;
}

/** @param {Recording} recording @param {number[]} threads @param {Range} range @param {Uint8Array} takesPhase */
function addUpSamples(recording, threads, range, takesPhase) {
    const sums = (recording.samples.chance ? sumsOfHeap : sumsOfSamples)(
        recording,
        threads,
        range,
        takesPhase,
    );
    const [self, system, samples, squares] = indices(FIELDS).map((field) => {
        const values = new Float64Array(sums.length / FIELDS);
        for (let spot = 0; spot < values.length; spot++)
            if (sums[FIELDS * spot + 2] > 0 && sums[FIELDS * spot + field] > ROUNDING_RESIDUE)
                values[spot] = sums[FIELDS * spot + field];
        return values;
    });
    return { self, system, samples, squares };
}

const outermostCalls = oncePer((/** @type {Recording} */ { calls, functions }) =>
    outermost(calls, indices(functions.length)),
);

/** @param {Recording} recording @param {Range | null} range @param {string} owner @param {string} phase */
function addUpSelection(recording, range, owner, phase) {
    const { calls, functions, spots } = recording;
    const { threads, processes } = resolveOwner(recording, owner);
    const takesPhase = phasesUnder(recording, phase);
    const bySpot = addUpSamples(recording, threads, range ?? ALL_TIME, takesPhase);
    const [self, system, samples] = [bySpot.self, bySpot.system, bySpot.samples].map((values) =>
        sumBy(values, spots.call, calls.key.length),
    );

    /* Cost that was counted but not sampled has no time and no phase. */
    const holders = new Set([...threads, ...processes.map((i) => recording.threads.length + i)]);
    const { unsampled } = recording;
    let counted = 0;
    for (let i = 0; !range && i < unsampled.cost.length; i++) {
        if (!holders.has(unsampled.holder[i])) continue;
        const [kind, cost] = [unsampled.kind[i], unsampled.cost[i]];
        counted += cost;
        self[FIRST_UNSAMPLED_NODE + kind] += cost * takesPhase[0];
        if (isUnsampledInKernel(kind)) system[FIRST_UNSAMPLED_NODE + kind] += cost * takesPhase[0];
    }

    const total = addUp(calls, self);
    const byFunction = {
        self: sumBy(self, calls.key, functions.length),
        system: sumBy(system, calls.key, functions.length),
        samples: sumBy(samples, calls.key, functions.length),
        total: sumBy(total, calls.key, functions.length, outermostCalls(recording)),
    };
    return {
        recording,
        total: total[0],
        samples: byFunction.samples.reduce((sum, count) => sum + count, 0),
        bySpot: bySpot.self,
        squaresBySpot: bySpot.squares,
        byCall: { self, total },
        byFunction,
        scope: { threads, range: range ?? ALL_TIME, phase, counted, isWhole: !range && !owner },
    };
}

const adderOf = oncePer((/** @type {Recording} */ _) => memo(addUpSelection));

/** @param {Recording} recording @param {State} state */
export function costsOf(recording, state) {
    const shown = trimmed(recording, state);
    return adderOf(shown)(shown, state.range, state.owner, state.phase);
}

/** As in 'sect report': less than this share is within the error of sampling. */
const NOTICEABLE_CUT_SHARE = 0.01;

/** What goes before a total: a sign, if stacks that are cut or have a gap make it a lower bound. */
export const totalMark = oncePer((/** @type {Costs} */ { recording, byFunction, total }) => {
    const gap = recording.functions.findIndex(({ name }) => name === '(gap)');
    const incomplete = byFunction.total[CUT_FUNCTION] + (byFunction.total[gap] ?? 0);
    return total > 0 && incomplete >= NOTICEABLE_CUT_SHARE * total ? '≥' : '';
});

/** @param {Costs} costs @param {Recording} recording @returns {Costs} */
function moveCosts(costs, recording) {
    const self = sumBy(costs.bySpot, recording.spots.call, recording.calls.key.length);
    self.set(costs.byCall.self.subarray(0, FIRST_REAL_FUNCTION + 1));
    return { ...costs, recording, byCall: { self, total: addUp(recording.calls, self) } };
}

const moverOf = oncePer((/** @type {Costs} */ _) => memo(moveCosts));

/** The same costs, on the stacks that a flame graph shows. @param {Costs} costs @param {State} state */
export function flameCosts(costs, state) {
    return moverOf(costs)(costs, shapedForFlame(costs.recording, state));
}

/**
 * For each group of spots, the dropped function that most of its cost went to, by its bare name.
 * @param {Costs} costs @param {(spot: number) => number} groupOf
 */
export function mainCalls({ recording: { spots, functions }, bySpot }, groupOf) {
    /** @type {Map<string, number>} */
    const sums = new Map();
    /** @type {Map<number, {name: string, cost: number}>} */
    const main = new Map();
    spots.called?.forEach((id, spot) => {
        if (!id || !bySpot[spot]) return;
        const [group, name] = [groupOf(spot), functions[id].calledAs];
        const cost = (sums.get(`${group} ${name}`) ?? 0) + bySpot[spot];
        sums.set(`${group} ${name}`, cost);
        if (cost > (main.get(group)?.cost ?? 0)) main.set(group, { name, cost });
    });
    return main;
}

/** "97% in strcmp", or '' for a call that is under a tenth of the cost. @param {{name: string, cost: number} | undefined} call @param {number} self */
export function describeCall(call, self) {
    return call && call.cost >= self / 10
        ? `${Math.round((100 * call.cost) / self)}% in ${call.name}`
        : '';
}

/**
 * For each call, the cost of a typical sample under it, from which errors follow. Samples do not
 * weigh the same: the timer's are coarser than the event's, and a long run's than a short one's.
 */
export const typicalCosts = oncePer((/** @type {Costs} */ { recording, squaresBySpot, byCall }) => {
    const { calls, spots } = recording;
    const sums = addUp(calls, sumBy(squaresBySpot, spots.call, calls.key.length));
    return sums.map((squares, node) => squares && squares / byCall.total[node]);
});

/** The self cost of every phase, whichever is selected. */
export const phaseCosts = oncePer((/** @type {Costs} */ { recording, scope }) => {
    const { phase } = recording.samples;
    const sums = new Float64Array(recording.phases.length);
    sums[0] = scope.counted;
    eachSample(recording, scope.threads, scope.range, (i, cost) => (sums[phase[i]] += cost));
    return sums;
});

/** Each phase's value with those of the phases inside it. @param {Recording} recording @param {Float64Array} values */
export function phaseTotals({ phases }, values) {
    const totals = values.slice();
    for (let i = phases.length - 1; i > 0; i--)
        if (phases[i].parent) totals[phases[i].parent] += totals[i];
    return totals;
}

/**
 * How often and how long each phase ran in the selected time and threads. That is undefined where
 * it takes instances that the page lacks.
 * @param {Costs} costs
 */
export function phaseTimes({ recording, scope: { threads, range, isWhole } }) {
    const { start, length, phase } = recording.instances;
    const times = recording.phases.map(() => ({ count: 0, wall: 0 }));
    for (const thread of isWhole ? [] : threads) {
        for (let [i, end] = instanceSpan(recording, thread); i < end; i++) {
            const inside = Math.min(start[i] + length[i], range[1]) - Math.max(start[i], range[0]);
            if (inside < 0 || start[i] >= range[1]) continue;
            times[phase[i]].count++;
            times[phase[i]].wall += inside / US_PER_SECOND;
        }
    }
    return recording.phases.map(({ count, wall, drawn }, i) => {
        if (i === 0) return undefined;
        return isWhole ? { count, wall } : drawn === count ? times[i] : undefined;
    });
}

/** Places of different functions can share a line. */
const outermostLines = oncePer((/** @type {Recording} */ { lines, places }) => {
    const firstAt = new Map();
    const groups = Uint32Array.from(places.file, (file, place) => {
        const key = file * 2 ** 32 + places.line[place];
        if (!firstAt.has(key)) firstAt.set(key, place);
        return firstAt.get(key);
    });
    return outermost(lines, groups);
});

/** The costs of each place: a line within a function. */
export const placeCosts = oncePer((/** @type {Costs} */ { recording, bySpot }) => {
    const { lines, places, spots } = recording;
    const self = sumBy(bySpot, spots.line, lines.key.length);
    const total = addUp(lines, self);
    return {
        self: sumBy(self, lines.key, places.line.length),
        /** Adding these up by line counts each sample once. */
        total: sumBy(total, lines.key, places.line.length, outermostLines(recording)),
    };
});

const spotFinderOf = oncePer((/** @type {Recording} */ { calls, spots }) =>
    memo((/** @type {number} */ wanted) => {
        const inside = new Uint8Array(calls.key.length);
        for (let node = 1; node < inside.length; node++)
            inside[node] = calls.key[node] === wanted ? 1 : inside[calls.parent[node]];
        return Uint8Array.from(spots.call, (node) => inside[node]);
    }),
);

/** Flags the spots that have a function on their stack. @param {Recording} recording @param {number} wanted */
export function spotsUnder(recording, wanted) {
    return spotFinderOf(recording)(wanted);
}

/** What the chosen recording can be compared with, if anything. @param {Recording[]} recordings @param {State} state */
export function partnerOf(recordings, { recording }) {
    const [chosen, partner] = [recordings[recording], recordings[recording ? 0 : 1]];
    return partner?.cost.meaning === chosen.cost.meaning ? partner : undefined;
}

/** Why a recording cannot have the selection, which a command would refuse; or ''. @param {Recording} recording @param {State} state */
export function lackOf(recording, { range, owner, phase }) {
    const { name, duration, phases } = recording;
    if (range && range[0] >= duration) return `${name} had ended by then`;
    if (phase && !phases.some(({ path }) => path === phase)) return `${name} has no phase ${phase}`;
    const { threads, processes } = resolveOwner(recording, owner);
    return threads.length + processes.length
        ? ''
        : `${name} has no ${ownerTitle(recording, owner)}`;
}

/**
 * The costs of the chosen recording and, where two are compared, of the other. `sign` turns the
 * first less the second into later less earlier.
 * @param {Recording[]} recordings @param {State} state
 */
export function comparedCosts(recordings, state) {
    const costs = costsOf(recordings[state.recording], state);
    const partner = state.compare ? partnerOf(recordings, state) : undefined;
    const other = partner && !lackOf(partner, state) ? costsOf(partner, state) : undefined;
    return { costs, other, sign: state.recording ? 1 : -1 };
}
