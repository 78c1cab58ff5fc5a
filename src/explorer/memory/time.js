/* D1 misses over the run, by cause. Time is in instructions, and processes follow one another. */
import { formatNumber, formatWhole } from '../base/format.js';
import { roundStep } from '../base/numbers.js';
import { createChart, evenTicks } from '../frame/chart.js';
import { CAUSES, countRows } from './model.js';

/** @import { Part } from '../model/state.js' */
/** @import { Figure, Tick } from '../frame/chart.js' */
/** @import { Slice, TraceApp } from './model.js' */

/** @param {Slice[]} slices @returns {Figure} */
function figureOf(slices) {
    const xs = [0];
    for (const { instructions } of slices) xs.push(xs[xs.length - 1] + instructions);
    const end = xs[slices.length];
    /** @type {Tick[]} */
    const starts = slices.flatMap(({ start, program }, i) => (start ? [] : [[xs[i], program]]));
    return {
        title: 'Simulated D1 misses in each 1,000 instructions, over the run',
        kind: 'bars',
        xs,
        series: CAUSES.map((cause, i) => ({
            ...cause,
            values: slices.map(
                ({ counts, instructions }) => (1000 * counts.causes[i]) / instructions,
            ),
        })),
        ticks: evenTicks(end, roundStep(Math.max(end / 14, 1)), formatNumber),
        marks: starts.length > 1 ? starts : [],
        format: formatNumber,
        tip(index) {
            const { program, pid, start, instructions, counts } = slices[index];
            return [
                `${program} ${pid}, from instruction ${formatWhole(start)}`,
                [{ label: 'Instructions', value: formatWhole(instructions) }, ...countRows(counts)],
            ];
        },
    };
}

/** @param {TraceApp} app @returns {Part} */
export function createTime({ trace }) {
    const chart = createChart();
    const figure = figureOf(trace.slices);
    chart.node.classList.add('time');
    return { node: chart.node, render: () => chart.draw(figure) };
}
