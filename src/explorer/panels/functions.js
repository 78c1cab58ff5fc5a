/* The table of functions: the rows of 'sect report', or their changes between two recordings. */
import { element, fill } from '../base/dom.js';
import { formatChange, formatShare, formatWhole } from '../base/format.js';
import { memo } from '../base/memo.js';
import { barCell, choosableRow, createList, nameCell, numberCell } from '../frame/list.js';
import { comparedCosts, describeCall, mainCalls } from '../model/costs.js';
import { CUT_FUNCTION } from '../model/recording.js';
import { matcherFor } from '../model/search.js';

/** @import { Costs } from '../model/costs.js' */
/** @import { Named } from '../model/search.js' */
/** @import { App, Part } from '../model/state.js' */

/**
 * `id` is -1 for a function that the chosen recording lacks.
 * @typedef {Named & {id: number, short: string, call?: string, values: Record<string, number>}} Row
 * @typedef {{key: string, title: string, format?: (value: number) => string, signed?: boolean}} Column
 */

/** The first sorts by default. @type {Column[]} */
const COST_COLUMNS = [
    { key: 'self', title: 'Self' },
    { key: 'total', title: 'Total' },
    { key: 'system', title: 'Kernel' },
    { key: 'samples', title: 'Samples', format: formatWhole },
];

/** @type {Column[]} */
const CHANGE_COLUMNS = [
    { key: 'change', title: 'Change', signed: true },
    { key: 'old', title: 'Self, old' },
    { key: 'new', title: 'Self, new' },
];

export const FUNCTION_ORDERS = [
    'name',
    ...[...COST_COLUMNS, ...CHANGE_COLUMNS].map(({ key }) => key),
];

/** @param {Costs} costs @returns {Row[]} */
function costRows(costs) {
    const { calls, spots, functions } = costs.recording;
    const { self, total, system, samples } = costs.byFunction;
    const called = mainCalls(costs, (spot) => calls.key[spots.call[spot]]);
    return functions.flatMap((named, id) => {
        if (id === CUT_FUNCTION || !(total[id] > 0)) return [];
        return {
            ...named,
            id,
            call: spots.called && describeCall(called.get(id), self[id]),
            values: { self: self[id], total: total[id], system: system[id], samples: samples[id] },
        };
    });
}

/** @param {Costs} costs @param {Costs} other @param {number} sign */
function changeRows(costs, other, sign) {
    /** @type {Map<number, Row>} */
    const rows = new Map();
    for (const side of [costs, other]) {
        const isNew = (side === costs) === sign > 0;
        side.recording.functions.forEach((named, id) => {
            const { shared } = named;
            const self = side.byFunction.self[id];
            if (!self) return;
            const row = rows.get(shared) ?? {
                ...named,
                id: side === costs ? id : -1,
                values: { change: 0, old: 0, new: 0 },
            };
            row.values[isNew ? 'new' : 'old'] += self;
            row.values.change += isNew ? self : -self;
            rows.set(shared, row);
        });
    }
    return [...rows.values()];
}

/** @param {Costs} costs @param {Costs | undefined} other @param {number} sign @param {string} search @param {string} wanted */
function tabulate(costs, other, sign, search, wanted) {
    const columns = other ? CHANGE_COLUMNS : COST_COLUMNS;
    const order =
        wanted === 'name' || columns.some(({ key }) => key === wanted) ? wanted : columns[0].key;
    const rows = (other ? changeRows(costs, other, sign) : costRows(costs)).filter(
        matcherFor(search),
    );
    rows.sort((a, b) =>
        order === 'name'
            ? Number(a.name > b.name) - Number(a.name < b.name)
            : Math.abs(b.values[order]) - Math.abs(a.values[order]) ||
              b.values.total - a.values.total ||
              0,
    );
    return { columns, order, rows, whole: other && sign > 0 ? other.total : costs.total };
}

/** @param {App} app @param {ReturnType<typeof tabulate>} table @param {Row} row */
function rowNode(
    { recordings, state, update },
    { columns, order, whole },
    { id, name, short, module, call, values },
) {
    const { formatCost } = recordings[state.recording];
    const cells = columns.map(({ key, format = formatCost, signed }) =>
        numberCell(
            key,
            values[key],
            signed ? formatChange(values[key], format) : format(values[key]),
        ),
    );
    const share = (values.change ?? values[order === 'total' ? 'total' : 'self']) / (whole || 1);
    const bar = barCell(
        'change' in values ? formatChange(share, formatShare) : formatShare(share),
        Math.abs(share),
    );
    bar.classList.toggle('grew', values.change > 0);
    const isPicked = id >= 0 && id === state.picked;
    return choosableRow(
        isPicked,
        () => update({ picked: isPicked ? -1 : id, marker: null }),
        bar,
        ...cells,
        nameCell(short, name),
        call === undefined
            ? element('span', { className: 'module', role: 'cell', title: module }, module)
            : element('span', { className: 'module call', role: 'cell', title: call }, call),
    );
}

/** @param {App} app @param {ReturnType<typeof tabulate>} table */
function headings({ update }, { columns, order, rows }) {
    /** @param {string} key @param {string} title @param {string} className */
    const heading = (key, title, className) =>
        element(
            'button',
            {
                className,
                ariaPressed: String(key === order),
                onclick: () => update({ order: key }),
            },
            title,
        );
    return [
        element(
            'span',
            'number share',
            columns === CHANGE_COLUMNS
                ? 'Of old total'
                : order === 'total'
                  ? 'Total share'
                  : 'Self share',
        ),
        ...columns.map(({ key, title }) => heading(key, title, 'number')),
        heading('name', 'Function', 'name'),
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
    const paint = memo(
        (/** @type {ReturnType<typeof tabulate>} */ table, /** @type {unknown[]} */ ..._others) => {
            fill(head, ...headings(app, table));
            list.show(table.rows.length, (index) => rowNode(app, table, table.rows[index]));
            const advice =
                table.columns === CHANGE_COLUMNS
                    ? ' sect diff says which changes exceed the noise.'
                    : '';
            caption.textContent = table.rows.length
                ? `Sampled, but for the rows in brackets, which were counted.${advice}`
                : 'No function of the selection matches.';
        },
    );
    return {
        node: element('div', { className: 'column', role: 'table' }, head, list.node, caption),
        render() {
            const { costs, other, sign } = comparedCosts(app.recordings, app.state);
            const { search, order, picked } = app.state;
            paint(tableFor(costs, other, sign, search, order), picked, list.node.clientHeight);
        },
    };
}
