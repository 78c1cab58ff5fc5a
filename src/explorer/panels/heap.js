/* The table of allocation sites. It points out those whose blocks were freed at once. */
import { element, fill, swatch } from '../base/dom.js';
import { formatBytes, formatNumber, formatShare } from '../base/format.js';
import { memo } from '../base/memo.js';
import { indices } from '../base/numbers.js';
import { choosableRow, createList, numberCell } from '../frame/list.js';
import { costsOf } from '../model/costs.js';
import { describeSite, isChurn, largestSites, siteOfSpot } from '../model/heap.js';
import { offeredCosts } from '../model/recording.js';
import { choosingCost } from '../model/state.js';
import { sumBy } from '../model/tree.js';
import { sortingHeading } from './changes.js';

/** @import { Costs } from '../model/costs.js' */
/** @import { Recording } from '../model/recording.js' */
/** @import { App, Part } from '../model/state.js' */

/** Each is a cost. The rows are in the order of the chosen one, or else of the first. */
const COLUMNS = [
    { key: 'allocations', title: 'Calls', format: formatNumber },
    { key: 'temporary', title: 'Temporary', format: formatNumber },
    { key: 'allocated', title: 'Allocated', format: formatBytes },
    { key: 'peak', title: 'At the peak', format: formatBytes },
    { key: 'live', title: 'Live', format: formatBytes },
];
const [CALLS, TEMPORARY] = [0, 1];

/** The peak may be too small to measure. @param {Recording[]} recordings */
function columnsFor(recordings) {
    const names = offeredCosts(recordings).map(({ name }) => name);
    return COLUMNS.filter(({ key }) => names.includes(key));
}

/** @param {string} hide @param {Costs[]} costs Those of the columns. */
export function siteRows(hide, ...costs) {
    const { recording } = costs[0];
    const sites = siteOfSpot(recording, hide);
    const sums = costs.map(({ bySpot }) => sumBy(bySpot, sites, recording.places.line.length));
    return indices(sums[0].length)
        .filter((place) => sums.some((column) => column[place] > 0))
        .map((place) => {
            const values = sums.map((column) => column[place]);
            return {
                ...describeSite(recording, place),
                place,
                values,
                isChurning: isChurn(values[TEMPORARY], values[CALLS], costs[CALLS].total),
            };
        });
}

/** @param {App} app @param {Recording} recording @param {ReturnType<typeof siteRows>[0]} row */
function rowNode(
    { recordings, state, update },
    recording,
    { name, where, place, values, isChurning },
) {
    const { places } = recording;
    const [picked, file, line] = [places.function[place], places.file[place], places.line[place]];
    /** @type {typeof state.marker} */
    const marker = file ? [file, line] : null;
    const isPicked = picked === state.picked && String(marker) === String(state.marker);
    const cells = columnsFor(recordings).map(({ key, format }, i) =>
        numberCell(key, values[i], format(values[i])),
    );
    if (isChurning) cells[TEMPORARY].classList.add('pointed');
    /* The source then shows one of the heap's costs. */
    const cost = recordings[0].cost.unit === 'seconds' ? choosingCost(COLUMNS[CALLS].key) : {};
    const colour = largestSites(recording, state.hide).groups.find(
        (each) => each.place === place,
    )?.colour;
    return choosableRow(
        isPicked,
        () => update(isPicked ? { picked: -1, marker: null } : { picked, marker, ...cost }),
        ...cells,
        element(
            'span',
            { className: 'name', role: 'cell', title: name },
            swatch(colour ? `var(--${colour})` : 'none'),
            name,
        ),
        element('span', { className: 'module', role: 'cell', title: where }, where),
    );
}

/** @param {ReturnType<typeof siteRows>} rows @param {Costs[]} costs */
function captionOf(rows, costs) {
    if (!rows.length) return 'No allocation was sampled in the selection.';
    const [worst] = rows
        .filter(({ isChurning }) => isChurning)
        .sort((a, b) => b.values[TEMPORARY] - a.values[TEMPORARY]);
    const share = formatShare(Math.min(costs[TEMPORARY].total / costs[CALLS].total, 1) || 0);
    const advice = worst ? `, most at ${worst.where}, which could reuse its blocks` : '';
    return `Sampled. ${share} of the calls were temporary, freed within 1 ms${advice}.`;
}

/** @param {App} app @returns {Part} */
export function createHeap(app) {
    const columns = columnsFor(app.recordings);
    const head = element('div', { className: 'row head', role: 'row' });
    const list = createList('sites', 22);
    const caption = element('div', 'caption');
    const rowsFor = memo(siteRows);
    /** @type {Costs[]} */
    let costs = [];
    const paint = memo(
        (
            /** @type {ReturnType<typeof siteRows>} */ all,
            /** @type {string} */ cost,
            /** @type {unknown[]} */ ..._others
        ) => {
            const column = Math.max(
                columns.findIndex(({ key }) => key === cost),
                0,
            );
            const rows = all.toSorted((a, b) => b.values[column] - a.values[column]);
            fill(
                head,
                ...columns.map((each) =>
                    sortingHeading(
                        (key) => app.update(choosingCost(key)),
                        columns[column].key,
                        each,
                    ),
                ),
                element('span', 'name', 'Site'),
                element('span', 'module', 'Line'),
            );
            list.show(rows.length, (row) => rowNode(app, costs[0].recording, rows[row]));
            caption.textContent = captionOf(rows, costs);
        },
    );
    function render() {
        const { recordings, state } = app;
        costs = columns.map(({ key }) => costsOf(recordings[state.recording].inCost(key), state));
        paint(
            rowsFor(state.hide, ...costs),
            state.cost,
            state.picked,
            state.marker,
            list.node.clientHeight,
        );
    }
    return {
        node: element('div', { className: 'column heap', role: 'table' }, head, list.node, caption),
        render,
    };
}
