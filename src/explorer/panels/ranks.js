/* The table of a job's ranks, with the one that did most outside MPI first. */
import { element } from '../base/dom.js';
import { formatShare } from '../base/format.js';
import { memo } from '../base/memo.js';
import { barCell, choosableRow, createList, headRow, numberCell } from '../frame/list.js';
import { spotsUnder } from '../model/costs.js';
import { mpiOf, ranksOf } from '../model/ranks.js';
import { eachSample, phasesUnder } from '../model/recording.js';

/** @import { Recording } from '../model/recording.js' */
/** @import { App, Part, Range } from '../model/state.js' */

/** @param {Recording} recording @param {Range | null} range @param {string} phase @param {number} picked */
function tabulate(recording, range, phase, picked) {
    const { spot, phase: phaseOf } = recording.samples;
    const { groupOfSpot } = mpiOf(recording);
    const takesPhase = phasesUnder(recording, phase);
    const takesSpot = picked < 0 ? null : spotsUnder(recording, picked);
    const rows = [...ranksOf(recording).values()].map(({ number, host, threads }) => {
        let [outside, inside] = [0, 0];
        eachSample(recording, threads, range ?? [0, Infinity], (i, cost) => {
            if (!takesPhase[phaseOf[i]] || (takesSpot && !takesSpot[spot[i]])) return;
            if (groupOfSpot[spot[i]]) inside += cost;
            else outside += cost;
        });
        return { number, host, outside, inside };
    });
    return rows.sort((a, b) => b.outside - a.outside || b.inside - a.inside);
}

/** @param {App} app @param {Recording} recording @param {ReturnType<typeof tabulate>[0]} row */
function rowNode(app, { formatCost }, { number, host, outside, inside }) {
    const owner = `rank:${number}`;
    const isChosen = owner === app.state.owner;
    const share = outside / (outside + inside || 1);
    return choosableRow(
        isChosen,
        () => app.update({ owner: isChosen ? '' : owner }),
        barCell(formatShare(share), share),
        numberCell('outside', outside, formatCost(outside)),
        numberCell('inside', inside, formatCost(inside)),
        element('span', { className: 'name', role: 'cell' }, `rank ${number}`),
        element('span', { className: 'module', role: 'cell' }, host),
    );
}

/** @param {App} app @returns {Part} */
export function createRanks(app) {
    const head = headRow('Outside MPI', ['Outside', 'In MPI'], 'Rank', 'Host');
    const list = createList('ranks', 22);
    const caption = element('div', 'caption');
    const rowsFor = memo(tabulate);
    const paint = memo(
        (/** @type {ReturnType<typeof tabulate>} */ rows, /** @type {unknown[]} */ ..._others) => {
            const { recording, picked } = app.state;
            const shown = app.recordings[recording];
            list.show(rows.length, (row) => rowNode(app, shown, rows[row]));
            const within = picked < 0 ? '' : `, in ${shown.functions[picked].short} and its calls`;
            caption.textContent = `Sampled, in the selected time and phase${within}.`;
        },
    );
    function render() {
        const { recording, range, phase, picked, owner } = app.state;
        paint(
            rowsFor(app.recordings[recording], range, phase, picked),
            owner,
            list.node.clientHeight,
        );
    }
    return {
        node: element('div', { className: 'column', role: 'table' }, head, list.node, caption),
        render,
    };
}
