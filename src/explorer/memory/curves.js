/* The miss ratio for every size of cache. */
import { element } from '../base/dom.js';
import { formatBytes, formatNumber, formatShare, formatWhole } from '../base/format.js';
import { sumLists } from '../base/numbers.js';
import { createChart } from '../frame/chart.js';
import { COLOURED, variableColour, variableLabel } from './model.js';

/** @import { Part } from '../model/state.js' */
/** @import { Figure, Tick } from '../frame/chart.js' */
/** @import { TraceApp } from './model.js' */

/** A variable needs this share of the D1 misses to get a curve without being selected. */
const LEAST_SHARE = 0.005;
const NOTE =
    'Simulated, for a fully associative LRU cache. A curve drops where that data starts to fit.';

/** @param {TraceApp} app */
function curvesOf({ trace: { variables, totals }, state }) {
    const each = variables.map((variable, i) => ({
        label: variableLabel(variable),
        colour: variableColour(i),
        misses: variable.curve,
        accesses: variable.counts.accesses,
    }));
    const misses = sumLists(variables.map(({ curve }) => curve));
    const all = { label: 'all data', colour: 'text', misses, accesses: totals.accesses };
    if (state.variable >= 0) return [all, each[state.variable]];
    return [
        all,
        ...each.filter((_, i) => i < COLOURED && variables[i].counts.d1 >= LEAST_SHARE * totals.d1),
    ];
}

/** @param {TraceApp} app @returns {Figure} */
function figureOf(app) {
    const { sizes, caches } = app.trace;
    const curves = curvesOf(app);
    const xs = sizes.map(Math.log2);
    /** @type {Tick[]} */
    const levels = [
        [Math.log2(caches.d1.size), 'D1'],
        [Math.log2(caches.ll.size), 'LL'],
    ];
    return {
        title: 'Miss ratio',
        kind: 'lines',
        xs,
        series: curves.map((curve) => ({
            ...curve,
            values: curve.misses.map((count) => count / curve.accesses),
        })),
        ticks: xs.filter((x) => x % 2 === 0).map((x) => [x, formatBytes(2 ** x)]),
        marks: levels.filter(([x]) => x <= xs[xs.length - 1]),
        format: (ratio) => `${formatNumber(ratio * 100)}%`,
        tip: (i) => [
            `Misses in a cache of ${formatBytes(sizes[i])}`,
            [
                ...curves.map(({ label, colour, misses, accesses }) => ({
                    label,
                    colour: `var(--${colour})`,
                    value: `${formatWhole(misses[i])} · ${formatShare(misses[i] / accesses)}`,
                })),
                { note: NOTE },
            ],
        ],
    };
}

/** @param {TraceApp} app @returns {Part} */
export function createCurves(app) {
    const chart = createChart();
    return {
        node: element('div', 'column', chart.node, element('div', 'caption', NOTE)),
        render: () => chart.draw(figureOf(app)),
    };
}
