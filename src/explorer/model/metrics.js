/* Works out a metric for each slice of time, by the rules of 'sect timeline'. */
import { formatBytes, formatNumber, US_PER_SECOND } from '../base/format.js';
import { lowerBound, roundStep, spanOf, spreadOver } from '../base/numbers.js';
import { ExpressionError, parseExpression } from './expression.js';
import { resolveOwner } from './owners.js';
import { instanceSpan, touchingSpan } from './recording.js';

/** @import { Recording } from './recording.js' */
/** @import { Range } from './state.js' */

/**
 * @typedef {{start: number, step: number, count: number}} Slices Each is whole cells.
 * @typedef {{owner: string, value: string, filter: string}} Source
 */

/* The first two of a recording's counters. */
const WALL = 0;
const CPU = 1;
/** A slice gets a value only if counter readings cover all but this share of its CPU time. */
const TOLERATED_LACK = 0.02;

/**
 * At most about `most` slices of a round length, over the view.
 * @param {Recording} recording @param {Range} view @param {number} most @returns {Slices}
 */
export function slicesFor({ interval, duration }, [from, to], most) {
    const step = interval * roundStep(Math.max((to - from) / most / interval, 1));
    const start = Math.floor(from / step) * step;
    return { start, step, count: Math.max(Math.ceil((Math.min(to, duration) - start) / step), 0) };
}

/** @param {Recording} recording */
export function namesOf({ counters }) {
    return counters.map(({ name }) => name);
}

/**
 * For each slice, the seconds in which any of some lives went on, and when the last of them ended.
 * @param {{start: number, end: number}[]} lives @param {Slices} slices
 */
function cover(lives, { start, step, count }) {
    const [wall, ends] = [new Float64Array(count), new Float64Array(count)];
    let covered = start;
    for (const life of lives.sort((a, b) => a.start - b.start)) {
        let from = Math.max(life.start, covered);
        for (let i = Math.floor((from - start) / step); i < count && from < life.end; i++) {
            ends[i] = Math.min(life.end, start + (i + 1) * step);
            wall[i] += (ends[i] - from) / US_PER_SECOND;
            covered = from = ends[i];
        }
    }
    return { wall, ends };
}

/** @param {Recording} recording @param {number} counter @param {number[]} threads @param {Slices} slices @returns {Float64Array} */
function addUpCells(recording, counter, threads, slices) {
    const { columns, interval } = recording;
    const [values, cpu] = [columns[`counter${counter}`], columns[`counter${CPU}`]];
    const [sums, lacking] = [new Float64Array(slices.count), new Float64Array(slices.count)];
    const cellsPerSlice = slices.step / interval;
    for (const thread of threads) {
        const [begin, end] = spanOf(columns.threadCellEnd, thread);
        const origin = begin - columns.threadFirstCell[thread] + slices.start / interval;
        const stop = Math.min(end, origin + slices.count * cellsPerSlice);
        for (let i = Math.max(begin, origin); i < stop; i++) {
            const slice = ((i - origin) / cellsPerSlice) | 0;
            if (Number.isNaN(values[i])) lacking[slice] += cpu[i];
            else sums[slice] += values[i];
        }
    }
    if (counter === CPU || !lacking.some(Boolean)) return sums;
    const spent = addUpCells(recording, CPU, threads, slices);
    return sums.map((sum, i) => (lacking[i] > TOLERATED_LACK * spent[i] ? NaN : sum));
}

/**
 * Adds a thread's samples to slices, and spreads each that lasted over those that it lay in.
 * @param {Recording} recording @param {number} thread @param {Slices} slices
 * @param {Float64Array} cells A row of slices, or with `offsetOfSpot` several.
 * @param {Uint32Array} [offsetOfSpot] Where each spot's row starts.
 */
export function addToSlices(recording, thread, { start, step, count }, cells, offsetOfSpot) {
    const { time, length, spot, cost } = recording.samples;
    const [begin, end] = touchingSpan(recording, thread, [start, start + step * count]);
    for (let i = begin, column = 0, left = start; i < end; i++) {
        for (; time[i] >= left + step; left += step) column++;
        const first = offsetOfSpot === undefined ? 0 : offsetOfSpot[spot[i]];
        if (length === null || time[i] - length[i] >= left) {
            if (column < count) cells[(first + column) | 0] += cost[i];
        } else {
            const [from, to] = [time[i] - length[i] - start, time[i] - start];
            spreadOver(cells, first, count, from / step, to / step, cost[i]);
        }
    }
}

/** The metric "cost". @param {Recording} recording @param {number[]} threads @param {Slices} slices */
function addUpCosts(recording, threads, slices) {
    const sums = new Float64Array(slices.count);
    for (const thread of threads) addToSlices(recording, thread, slices, sums);
    return sums;
}

/**
 * A level at the end of each slice, added over the processes that were then alive.
 * @param {Recording} recording @param {number[][]} histories @param {number[]} threads @param {Float64Array} ends
 */
function addUpLevels(recording, histories, threads, ends) {
    const sums = new Float64Array(ends.length).fill(NaN);
    const { settingTime, settingValue } = recording.columns;
    const values = new Float64Array(settingValue.buffer);
    const processes = new Set(threads.map((i) => recording.threads[i].process));
    for (const [process, begin, end] of histories.filter(([each]) => processes.has(each))) {
        for (let i = 0; i < ends.length && ends[i] <= recording.processes[process].end; i++) {
            const last = lowerBound(settingTime, ends[i], begin, end) - 1;
            if (last >= begin) sums[i] = (Number.isNaN(sums[i]) ? 0 : sums[i]) + values[last];
        }
    }
    return sums;
}

/**
 * 1 for each slice in whose middle one of some threads is in a phase. A thread with no open phase
 * is in its main thread's, or else in phase 0.
 * @param {Recording} recording @param {number} phase @param {number[]} threads @param {Slices} slices
 */
function markPhase(recording, phase, threads, { start, step, count }) {
    const { instances } = recording;
    const firstFrom = (/** @type {number} */ time) =>
        Math.max(Math.ceil((time - start) / step - 0.5), 0);
    /** @param {number} thread */
    function openIn(thread) {
        const [chosen, any] = [new Uint8Array(count), new Uint8Array(count)];
        for (let [i, end] = instanceSpan(recording, thread); i < end; i++) {
            const from = firstFrom(instances.start[i]);
            const to = firstFrom(instances.start[i] + instances.length[i]);
            any.fill(1, from, to);
            if (instances.phase[i] === phase) chosen.fill(1, from, to);
        }
        return { chosen: phase ? chosen : any.map((isOpen) => 1 - isOpen), any };
    }
    const inMain = recording.processes.map(({ id }, process) => {
        const main = recording.threads.findIndex(
            (thread) => thread.process === process && thread.id === id,
        );
        return main < 0 ? new Uint8Array(count).fill(phase ? 0 : 1) : openIn(main).chosen;
    });
    const marks = new Float64Array(count);
    for (const thread of threads) {
        const { process, start: born, end } = recording.threads[thread];
        const { chosen, any } = openIn(thread);
        for (let i = firstFrom(born); i < Math.min(firstFrom(end), count); i++)
            if (any[i] ? chosen[i] : inMain[process][i]) marks[i] = 1;
    }
    return marks;
}

/** @param {Recording} recording @param {Source} source */
function compile(recording, { value, filter }) {
    const names = namesOf(recording);
    const metric = parseExpression(value, names, 'metric');
    const phases = recording.phases.map(({ path }) => path);
    const condition = filter.trim() ? parseExpression(filter, names, 'filter', phases) : null;
    return { metric, condition };
}

/**
 * One value a slice, or NaN for a gap. Throws an ExpressionError.
 * @param {Recording} recording @param {Source} source @param {Slices} slices
 */
export function measure(recording, source, slices) {
    const { metric, condition } = compile(recording, source);
    const { threads, processes } = resolveOwner(recording, source.owner);
    const lives = processes.length
        ? processes.map((i) => recording.processes[i])
        : threads.map((i) => recording.threads[i]);
    const { wall, ends } = cover(
        source.owner ? lives : [{ start: 0, end: recording.duration }],
        slices,
    );
    /** @type {Float64Array[]} */
    const columns = [];
    columns[WALL] = wall;
    for (const name of [...metric.used, ...(condition?.used ?? [])]) {
        const phase = name - recording.counters.length;
        if (phase >= 0) columns[name] = markPhase(recording, phase, threads, slices);
        if (recording.counters[name]?.isCost)
            columns[name] = addUpCosts(recording, threads, slices);
        const histories = recording.counters[name]?.histories;
        columns[name] ??= histories
            ? addUpLevels(recording, histories, threads, ends)
            : addUpCells(recording, name, threads, slices);
    }
    const isTaken = (/** @type {number} */ i) => !condition || condition.formula(columns, i) === 1;
    return wall.map((lived, i) => (lived && isTaken(i) ? metric.formula(columns, i) : NaN));
}

/** What is wrong with the expressions, if anything. @param {Recording} recording @param {Source} source */
export function problemWith(recording, source) {
    try {
        compile(recording, source);
        return undefined;
    } catch (error) {
        if (!(error instanceof ExpressionError)) throw error;
        return error.message;
    }
}

/** How the numbers in some correct metrics were had. @param {Recording} recording @param {string[]} values */
export function basisOf(recording, ...values) {
    const used = values.flatMap((value) => [
        ...parseExpression(value, namesOf(recording), 'metric').used,
    ]);
    const counters = used.map((name) => recording.counters[name]);
    const basis = counters.some(({ sampled, isCost }) => sampled || isCost) ? 'Sampled' : 'Counted';
    return counters.some(({ scaled }) => scaled) ? `${basis} and scaled up` : basis;
}

/** @param {string} value */
export function formatterFor(value) {
    return value.trim() === 'rss' ? formatBytes : formatNumber;
}
