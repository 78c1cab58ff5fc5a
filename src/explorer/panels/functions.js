/* The table of functions: the rows of 'sect report', or their changes between two recordings. */
import { element, fill } from '../base/dom.js';
import { formatShare, formatWhole } from '../base/format.js';
import { memo } from '../base/memo.js';
import { indices } from '../base/numbers.js';
import { barCell, choosableRow, createList, nameCell, numberCell } from '../frame/list.js';
import { functionChanges } from '../model/changes.js';
import { comparedCosts, describeCall, mainCalls, totalMark } from '../model/costs.js';
import { CUT_FUNCTION, FIRST_REAL_FUNCTION } from '../model/recording.js';
import { matcherFor } from '../model/search.js';
import {
    CHANGE_CAPTION,
    CHANGE_COLUMNS,
    changeCells,
    sortChanges,
    sortingHeading,
} from './changes.js';

/** @import { Costs } from '../model/costs.js' */
/** @import { Named } from '../model/search.js' */
/** @import { App, Part } from '../model/state.js' */

/**
 * `id` is -1 for a function that the chosen recording lacks. `cells` makes those of its numbers.
 * @typedef {Named & {id: number, short: string, call?: string, cells: () => Node[]}} Row
 * @typedef {{key: string, title: string, format?: (value: number) => string}} Column
 */

/** The first sorts by default. @type {Column[]} */
const COST_COLUMNS = [
    { key: 'self', title: 'Self' },
    { key: 'total', title: 'Total' },
    { key: 'system', title: 'Kernel' },
    { key: 'samples', title: 'Samples', format: formatWhole },
];

export const FUNCTION_ORDERS = [
    'name',
    ...[...COST_COLUMNS, ...CHANGE_COLUMNS].map(({ key }) => key),
];

/** @param {Costs} costs @param {string} order @returns {Row[]} */
function costRows(costs, order) {
    const { calls, spots, functions, formatCost } = costs.recording;
    const values = /** @type {Record<string, Float64Array>} */ (costs.byFunction);
    const [{ self, total }, sorted] = [values, values[order] ?? values.self];
    const called = mainCalls(costs, (spot) => calls.key[spots.call[spot]]);
    /** @param {number} id */
    function cellsOf(id) {
        const share = (order === 'total' ? total : self)[id] / (costs.total || 1);
        const mark = id >= FIRST_REAL_FUNCTION ? totalMark(costs) : '';
        const numbers = COST_COLUMNS.map(({ key, format = formatCost }) =>
            numberCell(
                key,
                values[key][id],
                (key === 'total' ? mark : '') + format(values[key][id]),
            ),
        );
        return [barCell((order === 'total' ? mark : '') + formatShare(share), share), ...numbers];
    }
    return indices(functions.length)
        .filter((id) => id !== CUT_FUNCTION && total[id] > 0)
        .sort((a, b) => sorted[b] - sorted[a] || total[b] - total[a])
        .map((id) => ({
            ...functions[id],
            id,
            call: spots.called && describeCall(called.get(id), self[id]),
            cells: () => cellsOf(id),
        }));
}

const changesFor = memo(
    (/** @type {Costs} */ costs, /** @type {Costs} */ other, /** @type {number} */ sign) =>
        functionChanges({ costs, other, sign }),
);

/** @param {Costs} costs @param {Costs} other @param {number} sign @param {string} order @returns {Row[]} */
function changeRows(costs, other, sign, order) {
    const rows = changesFor(costs, other, sign);
    sortChanges(rows, order);
    return rows.map((row) => ({ ...row, cells: () => changeCells({ costs, other, sign }, row) }));
}

/** @param {Costs} costs @param {Costs | undefined} other @param {number} sign @param {string} search @param {string} wanted */
function tabulate(costs, other, sign, search, wanted) {
    const columns = other ? CHANGE_COLUMNS : COST_COLUMNS;
    const order =
        wanted === 'name' || columns.some(({ key }) => key === wanted) ? wanted : columns[0].key;
    const all = other ? changeRows(costs, other, sign, order) : costRows(costs, order);
    const rows = all.filter(matcherFor(search));
    if (order === 'name') rows.sort((a, b) => Number(a.name > b.name) - Number(a.name < b.name));
    return { columns, order, rows };
}

/** @param {App} app @param {Row} row */
function rowNode({ state, update }, { id, name, short, module, call, cells }) {
    const isPicked = id >= 0 && id === state.picked;
    return choosableRow(
        isPicked,
        () => update({ picked: isPicked ? -1 : id, marker: null }),
        ...cells(),
        nameCell(short, name),
        call === undefined
            ? element('span', { className: 'module', role: 'cell', title: module }, module)
            : element('span', { className: 'module call', role: 'cell', title: call }, call),
    );
}

/** @param {App} app @param {ReturnType<typeof tabulate>} table */
function headings({ update }, { columns, order, rows }) {
    const share = order === 'total' ? 'Total share' : 'Self share';
    return [
        columns === COST_COLUMNS && element('span', 'number share', share),
        ...[...columns, { key: 'name', title: 'Function' }].map((column) =>
            sortingHeading((key) => update({ order: key }), order, column),
        ),
        rows[0]?.call === undefined
            ? element('span', 'module', 'Module')
            : element('span', 'module call', 'Of Self'),
    ];
}

/** @param {App} app @returns {Part} */
export function createFunctions(app) {
    const head = element('div', { className: 'row head', role: 'row' });
    const list = createList('functions', 22);
    const caption = element('div', 'caption');
    const tableFor = memo(tabulate);
    const rewind = memo((/** @type {unknown[]} */ ..._causes) => (list.node.scrollTop = 0));
    const paint = memo(
        (/** @type {ReturnType<typeof tabulate>} */ table, /** @type {unknown[]} */ ..._others) => {
            fill(head, ...headings(app, table));
            list.show(table.rows.length, (index) => rowNode(app, table.rows[index]));
            const basis =
                table.columns === COST_COLUMNS
                    ? 'Sampled, but for the rows in brackets, which were counted.'
                    : CHANGE_CAPTION;
            caption.textContent = table.rows.length
                ? basis
                : 'No function of the selection matches.';
        },
    );
    return {
        node: element('div', { className: 'column', role: 'table' }, head, list.node, caption),
        render() {
            const { costs, other, sign } = comparedCosts(app.recordings, app.state);
            const { search, order, picked } = app.state;
            rewind(search, order);
            paint(tableFor(costs, other, sign, search, order), picked, list.node.clientHeight);
        },
    };
}
