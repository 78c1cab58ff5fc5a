/* CPU time by variable and field, under the bytes of the chosen row's struct. */
import { heat } from '../base/canvas.js';
import { element, fill } from '../base/dom.js';
import {
    formatBytes,
    formatCount,
    formatSeconds,
    formatShare,
    formatWhole,
} from '../base/format.js';
import { memo } from '../base/memo.js';
import { barCell, choosableRow, createList, headRow, numberCell } from '../frame/list.js';
import { hideTip, showTip } from '../frame/tooltip.js';
import { lineNodes } from '../memory/struct.js';
import { dataRows, partCost } from './model.js';

/** @import { App, Part } from '../model/state.js' */
/** @import { DataRow, Struct, StructPart } from './model.js' */

const CACHE_LINE = 64;
const DATA_BASIS = 'Sampled CPU time at accesses, cache hits included: no count of misses.';

/** @param {StructPart & {cost: number}} part @param {number} bytes Of it that are in this row. @param {number} level */
function partBox({ name, offset, size, cost }, bytes, level) {
    const title = `${name}: ${formatCount(size, 'byte')} at ${formatWhole(offset)}`;
    const node = element('span', { onpointerleave: hideTip }, name);
    node.onpointermove = (event) =>
        showTip(event, title, [
            { label: 'CPU time', value: cost ? formatSeconds(cost) : 'no samples' },
            { note: DATA_BASIS },
        ]);
    node.className = !cost ? 'member unused' : level > 0.6 ? 'member hot' : 'member';
    node.style.width = `${(100 * bytes) / CACHE_LINE}%`;
    if (cost) node.style.background = heat(level);
    return node;
}

/** @param {Struct} struct @param {DataRow[]} rows Those of that struct. */
function structNodes({ name, owner, size, parts }, rows) {
    const costed = parts.map((part) => ({ ...part, cost: partCost(part, rows) }));
    const most = Math.max(...costed.map(({ cost }) => cost)) || 1;
    const title = `${name}, ${formatCount(size, 'byte')}, in ${owner}; drawn as if it began a cache line`;
    return [
        element('div', 'caption', title),
        ...lineNodes(costed, CACHE_LINE, (part, bytes) =>
            partBox(part, bytes, Math.sqrt(part.cost / most)),
        ),
    ];
}

/** @param {DataRow} row @param {number} total */
function dataCells({ name, scope, cost, footprint, isLowerBound }, total) {
    const spread = footprint ? `${isLowerBound ? '≥' : '~'}${formatBytes(footprint)}` : '';
    return [
        barCell(formatShare(cost / total), cost / total),
        numberCell('self', cost, formatSeconds(cost)),
        numberCell('footprint', footprint, spread),
        element('span', { className: 'name', role: 'cell', title: name }, name),
        element('span', { className: 'module', role: 'cell' }, scope),
    ];
}

/** @param {App} app @returns {Part} */
export function createData(app) {
    const picture = element('div', 'struct');
    const head = headRow('Share', ['CPU', 'Footprint'], 'Data', 'Scope');
    head.children[2].classList.add('footprint');
    const list = createList('data', 22);
    const caption = element('div', 'caption long');
    const rowsFor = memo(dataRows);
    let chosenName = '';

    const paint = memo((/** @type {DataRow[]} */ rows, /** @type {unknown[]} */ ..._others) => {
        const { data } = app.recordings[app.state.recording];
        const total = rows.reduce((sum, { cost }) => sum + cost, 0);
        const drawable = rows.filter(({ layout }) => layout >= 0);
        const chosen = drawable.find(({ name }) => name === chosenName) ?? drawable.at(0);
        const together = rows.filter(({ layout }) => layout === chosen?.layout);
        picture.hidden = !chosen;
        if (data && chosen) fill(picture, ...structNodes(data.layouts[chosen.layout], together));
        list.show(rows.length, (i) => {
            const cells = dataCells(rows[i], total);
            if (rows[i].layout < 0) return element('div', 'row', ...cells);
            const choose = () => {
                chosenName = rows[i].name;
                render();
            };
            return choosableRow(together.includes(rows[i]), choose, ...cells);
        });
        caption.textContent = data
            ? `${DATA_BASIS} Footprints are of the whole run. Click a field to see its struct.`
            : 'This recording was made without --data.';
    });
    function render() {
        const { recording, range, owner, phase } = app.state;
        const rows = rowsFor(app.recordings[recording], range, owner, phase);
        paint(rows, chosenName, list.node.clientHeight);
    }
    const table = element('div', { className: 'column', role: 'table' }, head, list.node);
    return { node: element('div', 'column', picture, table, caption), render };
}
