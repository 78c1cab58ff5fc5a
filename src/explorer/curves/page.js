/* The page of 'sect-synth compare': for each metric, the curves of two runs over one another. */
import { element, fill, iconButton } from '../base/dom.js';
import {
    formatBytes,
    formatCount,
    formatNumber,
    formatSeconds,
    formatShare,
    shortPaths,
} from '../base/format.js';
import { extent, roundStep } from '../base/numbers.js';
import { createChart, evenTicks } from '../frame/chart.js';
import { applyTheme, otherTheme, prefersDark } from '../frame/theme.js';

/** @import { Figure } from '../frame/chart.js' */

/**
 * @typedef {object} Curve
 * @property {number | null} pearson
 * @property {number | null} spearman
 * @property {number | null} mean_error
 * @property {string} [note]
 * @property {string} basis
 * @property {(number | null)[][]} values For each run, in each slice.
 *
 * @typedef {object} Comparison
 * @property {string[]} names
 * @property {'seconds' | 'instructions'} unit
 * @property {number[]} lengths
 * @property {number[]} ends
 * @property {Record<string, Curve>} metrics
 * @property {string[]} warnings
 */

const RUN_COLOURS = ['blue', 'orange'];

/** @param {Comparison} comparison */
function formatOfLength({ unit }) {
    return unit === 'seconds' ? formatSeconds : formatNumber;
}

/** @param {string} name @param {Curve} curve */
function titleOf(name, { pearson, spearman, mean_error, note, basis }) {
    const parts = [
        `${name}, ${basis}`,
        pearson !== null && `Pearson ${pearson.toFixed(3)}`,
        spearman !== null && `Spearman ${spearman.toFixed(3)}`,
        mean_error !== null && `mean error ${formatShare(mean_error)}`,
        note,
    ];
    return parts.filter(Boolean).join(' · ');
}

/** KiB, MiB or larger, so that the axis has round numbers of them. @param {Curve} curve */
function unitOfBytes({ values }) {
    const { high } = extent(values.flat().map((value) => value ?? 0));
    return 1024 ** Math.floor(Math.log2(Math.max(high / 4, 1)) / 10);
}

/** @param {Comparison} comparison @param {string} name @param {Curve} curve @returns {Figure} */
function figureOf(comparison, name, curve) {
    const xs = [0, ...comparison.ends];
    const end = xs[xs.length - 1];
    const place = formatOfLength(comparison);
    const isBytes = name === 'rss' || name.endsWith('_bytes');
    const unit = isBytes ? unitOfBytes(curve) : 1;
    /** @param {number} value */
    const format = (value) => (isBytes ? formatBytes(value * unit) : formatNumber(value));
    const series = curve.values.map((values, run) => ({
        label: comparison.names[run],
        colour: RUN_COLOURS[run],
        values: values.map((value) => (value ?? NaN) / unit),
    }));
    return {
        title: titleOf(name, curve),
        kind: 'steps',
        xs,
        series,
        ticks: evenTicks(end, roundStep(end / 12), place),
        format,
        tip: (i) => [
            `${name}, from ${place(xs[i])} to ${place(xs[i + 1])}`,
            series.map(({ label, colour, values }) => ({
                label,
                colour: `var(--${colour})`,
                value: Number.isNaN(values[i]) ? 'unknown' : format(values[i]),
            })),
        ],
    };
}

/** @param {Comparison} comparison @param {() => void} switchTheme */
function comparisonHeader(comparison, switchTheme) {
    const { names, lengths, unit, warnings } = comparison;
    const facts = lengths.map(formatOfLength(comparison)).join(' and ');
    const about = element(
        'div',
        'about',
        element('h1', {}, names.join(' and ')),
        element('span', 'facts', unit === 'seconds' ? facts : `${facts} instructions`),
    );
    const theme = iconButton('theme', 'Light or dark', switchTheme);
    const lines = warnings.map((line) => element('li', {}, line));
    return element(
        'header',
        {},
        element('div', 'bar', element('span', 'brand', 'sect'), about, theme),
        lines.length > 0 && element('div', 'warnings', element('ul', {}, ...lines)),
    );
}

/** @param {Comparison} described */
export function startCurves(described) {
    const comparison = { ...described, names: shortPaths(described.names) };
    const charts = Object.entries(comparison.metrics).map(([name, curve]) => ({
        figure: figureOf(comparison, name, curve),
        ...createChart(),
    }));
    let theme = '';
    function render() {
        applyTheme(theme);
        for (const { draw, figure } of charts) draw(figure);
    }
    function switchTheme() {
        theme = otherTheme();
        render();
    }
    const main = element('main', 'memory curves', ...charts.map(({ node }) => node));
    const slices = element('span', 'total', formatCount(comparison.ends.length, 'slice'));
    const footer = element('footer', {}, element('span', 'totals', 'Compared in ', slices));
    fill(document.body, comparisonHeader(comparison, switchTheme), main, footer);
    document.title = `${comparison.names.join(' and ')} – sect`;
    addEventListener('resize', render);
    prefersDark.onchange = render;
    render();
}
