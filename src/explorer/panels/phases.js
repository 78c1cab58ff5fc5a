/* The table of phases. It also reaches those too brief to click on in the timeline. */
import { element, swatch } from '../base/dom.js';
import { formatSeconds, formatShare, formatWhole } from '../base/format.js';
import { memo } from '../base/memo.js';
import { indices } from '../base/numbers.js';
import { barCell, choosableRow, createList, headRow, numberCell } from '../frame/list.js';
import { phaseColour, togglingPhase } from '../layers/phases.js';
import { costsOf, phaseCosts } from '../model/costs.js';

/** @import { Costs } from '../model/costs.js' */
/** @import { App, Part } from '../model/state.js' */

/** @param {Costs} costs */
function tabulate(costs) {
    const [{ phases }, byPhase] = [costs.recording, phaseCosts(costs)];
    const totals = byPhase.slice();
    for (let i = phases.length - 1; i > 0; i--)
        if (phases[i].parent) totals[phases[i].parent] += totals[i];
    const order = indices(phases.length).sort((a, b) => totals[b] - totals[a] || a - b);
    return { order, byPhase, totals, whole: byPhase.reduce((sum, cost) => sum + cost, 0) };
}

/** @param {App} app @param {Costs} costs @param {ReturnType<typeof tabulate>} table @param {number} index */
function rowNode(app, { recording }, { byPhase, totals, whole }, index) {
    const { path, count, wall, marker } = recording.phases[index];
    const place = marker ? `${recording.files[marker[0]].path.split('/').pop()}:${marker[1]}` : '';
    const share = totals[index] / (whole || 1);
    return choosableRow(
        path === app.state.phase,
        () => app.update(togglingPhase(recording, index, app.state)),
        barCell(formatShare(share), share),
        numberCell('total', totals[index], recording.formatCost(totals[index])),
        numberCell('self', byPhase[index], recording.formatCost(byPhase[index])),
        numberCell('wall', wall, index ? formatSeconds(wall) : ''),
        numberCell('count', count, index ? formatWhole(count) : ''),
        element(
            'span',
            { className: 'name', role: 'cell', title: path },
            swatch(`var(--${phaseColour(index)})`),
            path,
        ),
        element('span', { className: 'module', role: 'cell' }, place),
    );
}

/** @param {App} app @returns {Part} */
export function createPhases(app) {
    const head = headRow('Total share', ['Total', 'Self', 'Wall', 'Count'], 'Phase', 'Marker');
    const list = createList('phases', 22);
    const caption = element('div', 'caption');
    const paint = memo((/** @type {Costs} */ costs, /** @type {unknown[]} */ ..._others) => {
        const table = tabulate(costs);
        list.show(table.order.length, (row) => rowNode(app, costs, table, table.order[row]));
        caption.textContent =
            table.order.length > 1
                ? 'Total and self are sampled, in the selected time and threads. Wall and count are counted, over the whole run.'
                : 'This program has no markers. To name its phases, include sect.h and write SECT_PHASE("name").';
    });
    return {
        node: element('div', { className: 'column', role: 'table' }, head, list.node, caption),
        render: () =>
            paint(costsOf(app.recordings[app.state.recording], app.state), list.node.clientHeight),
    };
}
