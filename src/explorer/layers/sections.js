/* The heat map: a row for each of the hottest sections of code in view, in order of address.
 * It is shaded by cost, or by density: cost for each byte and second, which shows a tight loop
 * among larger sections. */
import { heat, themed, writeFitted } from '../base/canvas.js';
import { US_PER_SECOND, formatBytes, formatDuration, formatShare } from '../base/format.js';
import { memo } from '../base/memo.js';
import { extent, indices } from '../base/numbers.js';
import { addToSlices, slicesFor } from '../model/metrics.js';
import { touchingSpan } from '../model/recording.js';
import { sumBy } from '../model/tree.js';

/** @import { Plot, Point, Scope, Surface } from './kinds.js' */

const CELL_PIXELS = 4;
const ROW = 14;
/** Room for the strip's name and the key. */
const TOP = 22;
const SHADES = 32;
/* Enough samples to rank the rows, and few enough to do it on every redraw. */
const RANKED_SAMPLES = 100_000;

/** For ranking, which needs only every `stride`-th of many samples. @param {Scope} scope */
function roughCosts({ recording, threads, view }) {
    const { spot, cost } = recording.samples;
    const spans = threads.map((thread) => touchingSpan(recording, thread, view));
    const count = spans.reduce((sum, [begin, end]) => sum + end - begin, 0);
    const stride = Math.ceil(count / RANKED_SAMPLES) | 0;
    const bySpot = new Float64Array(recording.spots.section.length);
    for (const [begin, end] of spans)
        for (let i = begin; i < end; i += stride) bySpot[spot[i]] += cost[i];
    return { bySpot, isExact: stride <= 1 };
}

/** The sections to show; 0, last, stands for the rest. @param {Scope} scope @param {number} room */
function chooseRows(scope, room) {
    const { sections, spots } = scope.recording;
    const { bySpot, isExact } = roughCosts(scope);
    const costs = sumBy(bySpot, spots.section, sections.length + 1);
    const hot = indices(costs.length).filter((number) => number && costs[number] > 0);
    const fits = isExact && hot.length <= room && !costs[0];
    const rows = hot.sort((a, b) => costs[b] - costs[a]).slice(0, fits ? room : room - 1);
    rows.sort((a, b) => {
        const [left, right] = [sections[a - 1], sections[b - 1]];
        return left.module.localeCompare(right.module) || Number(left.start) - Number(right.start);
    });
    return fits ? rows : [...rows, 0];
}

/** @param {Scope} scope @param {number} height @param {boolean} byDensity */
function fillCells(scope, height, byDensity) {
    const { recording, threads, view, width } = scope;
    const { start, step, count } = slicesFor(recording, view, width / CELL_PIXELS);
    const rows = chooseRows(scope, Math.max(Math.floor((height - TOP) / ROW), 1));
    const rowOf = new Uint32Array(recording.sections.length + 1).fill(
        rows.indexOf(0) < 0 ? rows.length : rows.length - 1,
    );
    rows.forEach((number, row) => (rowOf[number] = row));
    const offsetOfSpot = new Uint32Array(recording.spots.section).map(
        (number) => rowOf[number] * count,
    );
    /* A spare row takes what lies in the edge slices and outside the view. */
    const cells = new Float64Array((rows.length + 1) * count);
    for (const thread of threads)
        addToSlices(recording, thread, { start, step, count }, cells, offsetOfSpot);
    /* The row of other sections has no size, and so no density. */
    const perCost = rows.map((number) =>
        number ? US_PER_SECOND / step / recording.sections[number - 1].size : 0,
    );
    const values = cells
        .subarray(0, rows.length * count)
        .map((cost, i) => (byDensity ? cost * perCost[Math.floor(i / count)] : cost));
    return { start, step, count, rows, cells, perCost, values, byDensity };
}

/** @param {Surface} surface @param {number} width @param {string} text */
function drawKey({ pen }, width, text) {
    const right = width - 12 - pen.measureText(text).width;
    pen.fillStyle = themed('muted');
    pen.fillText(text, right + 5, TOP / 2 + 1);
    pen.fillText('0', right - 2 * SHADES - 12, TOP / 2 + 1);
    for (let shade = 0; shade < SHADES; shade++) {
        pen.fillStyle = heat((shade + 1) / SHADES);
        pen.fillRect(right + 2 * (shade - SHADES), TOP / 2 - 3, 2, 7);
    }
}

/** @param {Scope} scope @param {Surface} surface @param {ReturnType<typeof fillCells>} map */
function drawMap({ recording, width, x }, surface, map) {
    const { start, step, count, rows, values, byDensity } = map;
    const hottest = extent(values).high;
    const { pen, gutter } = surface;
    const shades = indices(SHADES + 1).map((shade) => heat(shade / SHADES));
    const edges = indices(count + 1).map((i) =>
        Math.max(Math.round(x(Math.min(start + i * step, recording.duration))), 0),
    );
    rows.forEach((number, row) => {
        const top = TOP + row * ROW;
        for (let i = 0; i < count; i++) {
            if (!values[row * count + i]) continue;
            pen.fillStyle = shades[Math.ceil((values[row * count + i] / hottest) * SHADES)];
            pen.fillRect(edges[i], top, edges[i + 1] - edges[i], ROW - 1);
        }
        pen.fillStyle = themed('muted');
        const name = number ? recording.sections[number - 1].name : 'other sections';
        writeFitted(pen, name, 22 - gutter, top + ROW / 2, gutter - 30);
    });
    const per = byDensity ? 'for each byte and second' : `in ${formatDuration(step)}`;
    if (hottest) drawKey(surface, width, `${recording.formatCost(hottest)} sampled ${per}`);
}

/** @param {Scope} scope @returns {Plot} */
export function plotDensity(scope) {
    return plotSections(scope, true);
}

/** @param {Scope} scope @returns {Plot} */
export function plotSections(scope, byDensity = false) {
    const { recording } = scope;
    const mapFor = memo((/** @type {number} */ height) => fillCells(scope, height, byDensity));
    /** @param {Point} point */
    function cellAt({ time, y, height }) {
        const { start, step, count, rows, cells, perCost } = mapFor(height);
        const [row, column] = [(y - TOP) / ROW, (time - start) / step].map(Math.floor);
        if (row < 0 || row >= rows.length || column >= count) return undefined;
        const all = indices(rows.length + 1).reduce((sum, i) => sum + cells[i * count + column], 0);
        const cost = cells[row * count + column];
        return { number: rows[row], cost, density: cost * perCost[row], all, step };
    }
    return {
        writesInGutter: true,
        draw: (surface) => drawMap(scope, surface, mapFor(surface.height)),
        describe(point) {
            const cell = cellAt(point);
            if (!cell) return [];
            const section = recording.sections[cell.number - 1];
            const share = cell.all ? ` (${formatShare(cell.cost / cell.all)})` : '';
            return [
                { code: section?.name ?? 'Other sections' },
                ...(section
                    ? [
                          {
                              label: section.module,
                              value: `${section.start}, ${formatBytes(section.size)}`,
                          },
                      ]
                    : []),
                {
                    label: `in these ${formatDuration(cell.step)}`,
                    value: recording.formatCost(cell.cost) + share,
                },
                ...(section && byDensity
                    ? [
                          {
                              label: 'for each byte and second',
                              value: recording.formatCost(cell.density),
                          },
                      ]
                    : []),
                { note: `Sampled.${section ? ' Click to pick its hottest function.' : ''}` },
            ];
        },
        click(point) {
            const number = cellAt(point)?.number;
            if (!number) return undefined;
            const { spots, calls, functions } = recording;
            const inside = roughCosts(scope).bySpot.map((cost, i) =>
                spots.section[i] === number ? cost : 0,
            );
            const costs = sumBy(
                inside,
                spots.call.map((node) => calls.key[node]),
                functions.length,
            );
            return { picked: costs.indexOf(extent(costs).high), marker: null };
        },
    };
}
