/* A whole job at a glance: a row for each rank, coloured by what it mostly did. Where a row stands
 * for several ranks it shows the one that did most outside MPI, so that a straggler stays in sight. */
import { themed, tint } from '../base/canvas.js';
import { memo } from '../base/memo.js';
import { clamp, indices } from '../base/numbers.js';
import { mpiOf, ranksOf } from '../model/ranks.js';
import { BIN_PIXELS, makeBinner } from './bins.js';
import { binByCall, describeCalls } from './mpi.js';

/** @import { Plot, Point, Scope, Surface } from './kinds.js' */

const CELL_PIXELS = 4;
const LOWEST_ROW = 2;

/** @param {number} ranks */
export function ranksHeight(ranks) {
    return clamp(6 * ranks, 48, 160);
}

/** The scope whose bins are the map's cells. @param {Scope} scope */
function inCells(scope) {
    return { ...scope, width: (scope.width * BIN_PIXELS) / CELL_PIXELS };
}

/** Each cell's rank, by its place among `ranks`, and that rank's main group plus 1, or 0 for none. @param {Scope} scope @param {number} height */
function fillMap(scope, height) {
    const ranks = [...ranksOf(scope.recording).values()];
    const rows = clamp(Math.floor(height / LOWEST_ROW), 1, ranks.length);
    const { groups: calls, groupOfSpot } = mpiOf(scope.recording);
    const { count: columns, add } = makeBinner(inCells(scope), '', -1, groupOfSpot);
    const bins = new Float64Array((calls.length + 1) * columns);
    const [shown, groups] = [new Uint32Array(rows * columns), new Uint8Array(rows * columns)];
    const outside = new Float64Array(rows * columns).fill(-1);
    ranks.forEach(({ threads }, rank) => {
        bins.fill(0);
        for (const thread of threads) add(thread, bins);
        const first = Math.floor((rank * rows) / ranks.length) * columns;
        for (let column = 0, cell = first; column < columns; column++, cell++) {
            if (bins[column] < outside[cell] || (bins[column] === outside[cell] && groups[cell]))
                continue;
            let main = column;
            for (let at = column + columns; at < bins.length; at += columns)
                if (bins[at] > bins[main]) main = at;
            outside[cell] = bins[column];
            shown[cell] = rank;
            groups[cell] = bins[main] > 0 ? (main - column) / columns + 1 : 0;
        }
    });
    return { ranks, rows, columns, shown, groups };
}

/** @param {Scope} scope @param {Surface} surface @param {ReturnType<typeof fillMap>} map */
function drawMap({ recording }, { pen, height }, { rows, columns, groups }) {
    const colours = [
        tint('blue', 0.7),
        ...mpiOf(recording).groups.map(({ colour }) => tint(colour, 0.9)),
    ];
    for (const row of indices(rows)) {
        const [top, bottom] = [row, row + 1].map((edge) => Math.round((edge * height) / rows));
        const cells = groups.subarray(row * columns, (row + 1) * columns);
        for (let first = 0, next = 1; first < columns; first = next++) {
            while (cells[next] === cells[first]) next++;
            if (!cells[first]) continue;
            pen.fillStyle = colours[cells[first] - 1];
            pen.fillRect(first * CELL_PIXELS, top, (next - first) * CELL_PIXELS, bottom - top);
        }
    }
}

/** @param {Scope} scope @returns {Plot} */
export function plotRanks(scope) {
    const { recording, x } = scope;
    const mapFor = memo((/** @type {number} */ height) => fillMap(scope, height));
    /** @param {Point} point */
    function cellAt({ time, y, height }) {
        const { ranks, rows, columns, shown } = mapFor(height);
        const column = Math.min(Math.floor(x(time) / CELL_PIXELS), columns - 1);
        const rank = ranks[shown[Math.floor((y * rows) / height) * columns + column]];
        return rank && { rank, column, isShared: rows < ranks.length };
    }
    return {
        draw: (surface) => drawMap(scope, surface, mapFor(surface.height)),
        describe(point) {
            const cell = cellAt(point);
            if (!cell) return [];
            const { number, host, threads } = cell.rank;
            const choice = cell.isShared ? ' Of this row’s ranks, it did most outside MPI.' : '';
            return [
                { colour: themed('blue'), label: `rank ${number}`, value: host },
                ...describeCalls(
                    recording,
                    binByCall({ ...inCells(scope), threads }, '', -1),
                    cell.column,
                ),
                { note: `Sampled.${choice} Click to select it.` },
            ];
        },
        click(point, { owner }) {
            const cell = cellAt(point);
            const wanted = `rank:${cell?.rank.number}`;
            return cell && { owner: owner === wanted ? '' : wanted };
        },
    };
}
