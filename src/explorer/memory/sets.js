/* Hits and misses across the sets of D1, by variable. */
import { element } from '../base/dom.js';
import { formatNumber, formatWhole } from '../base/format.js';
import { indices, sumLists } from '../base/numbers.js';
import { createChart, evenTicks } from '../frame/chart.js';
import { BASIS, COLOURED, variableColour, variableLabel } from './model.js';

/** @import { Part } from '../model/state.js' */
/** @import { Figure } from '../frame/chart.js' */
/** @import { TraceApp } from './model.js' */

/** @param {TraceApp} app @param {'setHits' | 'setMisses'} key */
function seriesOf({ trace: { variables }, state }, key) {
    const all = variables.map((variable, i) => ({
        label: variableLabel(variable),
        colour: variableColour(i),
        values: variable[key],
    }));
    if (state.variable >= 0) return [all[state.variable]];
    const rest = all.splice(COLOURED).map(({ values }) => values);
    return rest.length
        ? [...all, { label: 'others', colour: 'grey', values: sumLists(rest) }]
        : all;
}

/** @param {TraceApp} app @param {string} title @param {'setHits' | 'setMisses'} key @returns {Figure} */
function figureOf(app, title, key) {
    const { caches, setsTogether } = app.trace;
    const count = caches.d1.size / caches.d1.ways / caches.d1.line;
    const xs = indices(Math.ceil(count / setsTogether) + 1).map((i) =>
        Math.min(i * setsTogether, count),
    );
    const series = seriesOf(app, key);
    const step = 2 ** Math.max(Math.ceil(Math.log2(count / 8)), 0);
    return {
        title,
        kind: 'bars',
        xs,
        series,
        ticks: evenTicks(count, step, String).map(([set, label]) => [set + 0.5, label]),
        format: formatNumber,
        tip: (i) => [
            `${title} in ${setsTogether > 1 ? `sets ${xs[i]} to ${xs[i + 1] - 1}` : `set ${i}`}`,
            [
                ...series.map(({ label, colour, values }) => ({
                    label,
                    colour: `var(--${colour})`,
                    value: formatWhole(values[i]),
                })),
                { note: BASIS },
            ],
        ],
    };
}

/** @param {TraceApp} app @returns {Part} */
export function createSets(app) {
    const [misses, hits] = [createChart(), createChart()];
    const caption = element(
        'div',
        'caption',
        'Simulated, across the sets of D1. Misses that pile up in a few sets are conflicts.',
    );
    return {
        node: element('div', 'column', misses.node, hits.node, caption),
        render() {
            misses.draw(figureOf(app, 'Misses', 'setMisses'));
            hits.draw(figureOf(app, 'Hits', 'setHits'));
        },
    };
}
