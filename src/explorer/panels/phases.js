/* The table of phases, or of their changes between two recordings. It also reaches those too brief
 * to click on in the timeline. */
import { element, fill, swatch } from '../base/dom.js';
import { formatSeconds, formatShare, formatWhole } from '../base/format.js';
import { memo } from '../base/memo.js';
import { indices } from '../base/numbers.js';
import { barCell, choosableRow, createList, headRow, numberCell } from '../frame/list.js';
import { phaseColour, togglingPhase } from '../layers/phases.js';
import { phaseChanges } from '../model/changes.js';
import { comparedCosts, phaseCosts, phaseTimes, phaseTotals } from '../model/costs.js';
import {
    CHANGE_CAPTION,
    CHANGE_COLUMNS,
    changeCells,
    sortChanges,
    sortingHeading,
} from './changes.js';

/** @import { Comparison } from '../model/changes.js' */
/** @import { Costs } from '../model/costs.js' */
/** @import { App, Part } from '../model/state.js' */

/** @typedef {{id: number, name: string, cells: () => Node[]}} Row `id` is -1 if only the other recording has it. */

/** @param {Costs} costs */
function costTable(costs) {
    const { phases, formatCost } = costs.recording;
    const [selves, times] = [phaseCosts(costs), phaseTimes(costs)];
    const totals = phaseTotals(costs.recording, selves);
    const whole = selves.reduce((sum, cost) => sum + cost, 0) || 1;
    /** @param {number} id */
    function cellsOf(id) {
        const { wall = NaN, count = NaN } = times[id] ?? {};
        return [
            barCell(formatShare(totals[id] / whole), totals[id] / whole),
            numberCell('total', totals[id], formatCost(totals[id])),
            numberCell('self', selves[id], formatCost(selves[id])),
            numberCell('wall', wall, times[id] ? formatSeconds(wall) : ''),
            numberCell('count', count, times[id] ? formatWhole(count) : ''),
        ];
    }
    const lack = times.slice(1).includes(undefined)
        ? ' A phase that ran too often has them for the whole run only.'
        : '';
    return {
        head: headRow('Total share', ['Total', 'Self', 'Wall', 'Count'], 'Phase', 'Marker')
            .children,
        rows: indices(phases.length)
            .sort((a, b) => totals[b] - totals[a] || a - b)
            .map((id) => ({ id, name: phases[id].path, cells: () => cellsOf(id) })),
        basis: `Total and self are sampled, and wall and count are counted.${lack}`,
    };
}

/** @param {App} app @param {Comparison} comparison @param {string} wanted */
function changeTable({ update }, comparison, wanted) {
    const { key: order } = CHANGE_COLUMNS.find(({ key }) => key === wanted) ?? CHANGE_COLUMNS[0];
    const rows = phaseChanges(comparison);
    sortChanges(rows, order);
    return {
        head: [
            ...CHANGE_COLUMNS.map((each) =>
                sortingHeading((key) => update({ order: key }), order, each),
            ),
            element('span', 'name', 'Phase'),
            element('span', 'module', 'Marker'),
        ],
        rows: rows.map((row) => ({ ...row, cells: () => changeCells(comparison, row) })),
        basis: CHANGE_CAPTION,
    };
}

/** @param {App} app @param {Row} row */
function rowNode(app, { id, name, cells }) {
    const recording = app.recordings[app.state.recording];
    const marker = recording.phases[id]?.marker;
    const place = marker ? `${recording.files[marker[0]].path.split('/').pop()}:${marker[1]}` : '';
    return choosableRow(
        name === app.state.phase,
        () => id >= 0 && app.update(togglingPhase(recording, id, app.state)),
        ...cells(),
        element(
            'span',
            { className: 'name', role: 'cell', title: name },
            swatch(`var(--${phaseColour(Math.max(id, 0))})`),
            name,
        ),
        element('span', { className: 'module', role: 'cell' }, place),
    );
}

/** @param {App} app @returns {Part} */
export function createPhases(app) {
    const head = element('div', { className: 'row head', role: 'row' });
    const list = createList('phases', 22);
    const caption = element('div', 'caption long');
    const paint = memo(
        /** @param {Costs} costs @param {Costs | undefined} other @param {number} sign @param {string} order @param {number} _height */
        (costs, other, sign, order, _height) => {
            const table = other
                ? changeTable(app, { costs, other, sign }, order)
                : costTable(costs);
            fill(head, ...table.head);
            list.show(table.rows.length, (row) => rowNode(app, table.rows[row]));
            caption.textContent =
                table.rows.length > 1
                    ? table.basis
                    : 'This program has no markers. To name its phases, include sect.h and write SECT_PHASE("name").';
        },
    );
    const rewind = memo((/** @type {string} */ _order) => (list.node.scrollTop = 0));
    function render() {
        const { costs, other, sign } = comparedCosts(app.recordings, app.state);
        rewind(app.state.order);
        paint(costs, other, sign, app.state.order, list.node.clientHeight);
    }
    return {
        node: element('div', { className: 'column', role: 'table' }, head, list.node, caption),
        render,
    };
}
