/* The three measures by which Pokam and Bodin judge a path: the share of the run in one occurrence,
 * the share in all of them, and how soon it comes round again. */
import { nthColour } from '../base/canvas.js';
import { element } from '../base/dom.js';
import { formatCount, formatNumber, formatShare, formatWhole } from '../base/format.js';
import { indices } from '../base/numbers.js';
import { createChart } from '../frame/chart.js';

/** @import { Figure } from '../frame/chart.js' */
/** @import { Path } from './model.js' */

const percent = (/** @type {number} */ share) => `${formatNumber(share * 100)}%`;
/** @param {Path} path @param {number} index */
const rowOf = ({ name }, index) => ({ label: name, colour: `var(--${nthColour(index)})` });

/**
 * A bar for each path, in its colour.
 * @param {string} title @param {Path[]} paths @param {(path: Path) => number} valueOf
 * @param {(value: number) => string} format @param {string} note @returns {Figure}
 */
function barsOf(title, paths, valueOf, format, note) {
    return {
        title,
        kind: 'bars',
        xs: indices(paths.length + 1),
        series: paths.map((path, index) => ({
            label: '',
            colour: nthColour(index),
            values: paths.map((other) => (other === path ? valueOf(path) : 0)),
        })),
        ticks: paths.map((_, i) => [i + 0.5, `${i + 1}`]),
        format,
        tip: (i) => [
            title,
            [{ ...rowOf(paths[i], i), value: format(valueOf(paths[i])) }, { note }],
        ],
    };
}

/** For each bucket, the share of a path's reuses that lie in it or below. @param {number[]} reuses @param {number} length */
function cumulative(reuses, length) {
    const all = reuses.reduce((a, b) => a + b, 0);
    let sum = 0;
    return indices(length).map((i) => (sum += reuses[i] ?? 0) / all);
}

/** @param {Path[]} paths @param {number} open @returns {Figure} */
function reuseOf(paths, open) {
    const length = Math.max(...paths.map(({ reuses }) => reuses.length), 2);
    const curves = paths
        .map((path, index) => ({ path, index, values: cumulative(path.reuses, length) }))
        .filter(({ path, index }) => path.reuses.length && (open < 0 || index === open));
    return {
        title: 'Reuse distance',
        kind: 'lines',
        xs: indices(length),
        series: curves.map(({ index, values }) => ({
            label: '',
            colour: nthColour(index),
            values,
        })),
        ticks: indices(length).map((i) => [i, formatNumber(2 ** i - 1)]),
        format: percent,
        tip: (i) => [
            `Comes again within ${formatCount(2 ** i - 1, 'step')}`,
            curves.map(({ path, index, values }) => ({
                ...rowOf(path, index),
                value: formatShare(values[i]),
            })),
        ],
    };
}

export function createPathPlots() {
    const charts = indices(3).map(createChart);
    const node = element('div', 'path-plots', ...charts.map((chart) => chart.node));
    return {
        node,
        /** @param {Path[]} paths @param {number} open A path, or -1. */
        show(paths, open) {
            /* One path that always comes straight round again leaves nothing to compare. */
            node.hidden = paths.length < 2 && (paths[0]?.reuses.length ?? 0) < 2;
            if (node.hidden) return;
            const figures = [
                barsOf(
                    'Local coverage, ppm',
                    paths,
                    ({ share, count }) => (1e6 * share) / count,
                    (value) => (value < 1000 ? formatNumber(value) : formatWhole(value)),
                    'Millionths of the run in one occurrence.',
                ),
                barsOf(
                    'Global coverage',
                    paths,
                    ({ share }) => share,
                    percent,
                    'Of the run, in all occurrences.',
                ),
                reuseOf(paths, open),
            ];
            figures.forEach((figure, i) => charts[i].draw(figure));
        },
    };
}
