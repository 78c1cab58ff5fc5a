/* The table of waits: a row for each reason, and for each lock or file that one names. */
import { element, swatch } from '../base/dom.js';
import { formatShare } from '../base/format.js';
import { memo } from '../base/memo.js';
import { barCell, choosableRow, createList, headRow, numberCell } from '../frame/list.js';
import { costsOf } from '../model/costs.js';
import { choosingCost } from '../model/state.js';
import { reasonTitle, withWaits } from '../model/waits.js';

/** @import { Costs } from '../model/costs.js' */
/** @import { App, Part } from '../model/state.js' */
/** @typedef {{reason: string, object: string, cost: number, waiters: Map<number, number>}} Row */

/** The innermost function of own code in a stack, or else its innermost. @param {Costs['recording']} recording @param {number} leaf */
function waiterAt({ calls, functions }, leaf) {
    let node = leaf;
    while (node && !functions[calls.key[node]].own) node = calls.parent[node];
    return calls.key[node || leaf];
}

/** @param {Costs} costs */
export function waitRows({ recording, bySpot }) {
    const { spots, causes } = recording;
    /** @type {Map<string, Row>} */
    const rows = new Map();
    spots.cause.forEach((number, spot) => {
        if (!number || !bySpot[spot]) return;
        const cause = causes[number - 1];
        const key = `${cause.reason} ${cause.object}`;
        const row = rows.get(key) ?? { ...cause, cost: 0, waiters: new Map() };
        const waiter = waiterAt(recording, spots.call[spot]);
        row.cost += bySpot[spot];
        row.waiters.set(waiter, (row.waiters.get(waiter) ?? 0) + bySpot[spot]);
        rows.set(key, row);
    });
    return [...rows.values()].sort((a, b) => b.cost - a.cost);
}

/** @param {App} app @param {Costs} costs @param {Row} row */
function rowNode({ state, update }, { recording, total }, { reason, object, cost, waiters }) {
    const [waiter, part] = [...waiters].reduce((a, b) => (b[1] > a[1] ? b : a));
    const isPicked = waiter === state.picked;
    const name = object ? `${reason}: ${object}` : reasonTitle(reason);
    const place =
        reason === 'cpu'
            ? ''
            : `${Math.round((100 * part) / cost)}% in ${recording.functions[waiter].bare}`;
    const choose = () =>
        update({
            ...choosingCost(recording.cost.name),
            picked: isPicked ? -1 : waiter,
            marker: null,
        });
    return choosableRow(
        isPicked,
        choose,
        barCell(formatShare(cost / total), cost / total),
        numberCell('self', cost, recording.formatCost(cost)),
        element(
            'span',
            { className: 'name', role: 'cell', title: name },
            swatch(`var(--wait-${reason})`),
            name,
        ),
        element('span', { className: 'module call', role: 'cell', title: place }, place),
    );
}

/** @param {App} app @returns {Part} */
export function createWaits(app) {
    const head = headRow('Share', ['Time'], 'Waits for', 'Where');
    head.lastElementChild?.classList.add('call');
    const list = createList('waits', 22);
    const caption = element('div', 'caption');
    const rowsFor = memo(waitRows);
    const paint = memo((/** @type {Costs} */ costs, /** @type {unknown[]} */ ..._others) => {
        const rows = rowsFor(costs);
        list.show(rows.length, (row) => rowNode(app, costs, rows[row]));
        caption.textContent = rows.length
            ? `Sampled. Shares are of ${costs.recording.cost.meaning}. Point at a lock’s wait in a lane to see its holder.`
            : 'No wait was seen in the selection.';
    });
    function render() {
        const { recordings, state } = app;
        paint(
            costsOf(withWaits(recordings[state.recording]), state),
            state.picked,
            list.node.clientHeight,
        );
    }
    return {
        node: element('div', { className: 'column', role: 'table' }, head, list.node, caption),
        render,
    };
}
