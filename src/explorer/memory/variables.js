/* The table of variables. Choosing one narrows the panels to it. */
import { element, swatch } from '../base/dom.js';
import { formatBytes, formatWhole } from '../base/format.js';
import { barCell, choosableRow, createList, numberCell } from '../frame/list.js';
import { hideTip, showTip } from '../frame/tooltip.js';
import { BASIS, CAUSES, countRows, formatPart, variableColour, variableLabel } from './model.js';

/** @import { Part } from '../model/state.js' */
/** @import { TraceApp } from './model.js' */

/** @param {TraceApp} app @param {number} index */
function rowNode({ trace, state, update }, index) {
    const variable = trace.variables[index];
    const { counts, scope, place, size } = variable;
    const label = variableLabel(variable);
    const cause = counts.d1 > 0 && CAUSES[counts.causes.indexOf(Math.max(...counts.causes))];
    const node = choosableRow(
        index === state.variable,
        () => update({ variable: index === state.variable ? -1 : index }),
        barCell(formatPart(counts.d1, trace.totals.d1), counts.d1 / (trace.totals.d1 || 1)),
        numberCell('d1', counts.d1, formatWhole(counts.d1)),
        numberCell(
            'brief ratio',
            counts.d1 / counts.accesses,
            formatPart(counts.d1, counts.accesses),
        ),
        element('span', { className: 'cause', role: 'cell' }, cause && cause.label.toLowerCase()),
        numberCell(
            'brief used',
            counts.used / (counts.fetched || 1),
            formatPart(counts.used, counts.fetched),
        ),
        numberCell('ll', counts.ll, formatWhole(counts.ll)),
        numberCell('accesses', counts.accesses, formatWhole(counts.accesses)),
        element(
            'span',
            { className: 'name', role: 'cell' },
            swatch(`var(--${variableColour(index)})`),
            label,
        ),
    );
    const about = [scope, size && formatBytes(size), place].filter(Boolean).join(' · ');
    node.onpointermove = (event) => showTip(event, label, [{ code: about }, ...countRows(counts)]);
    return node;
}

/** @param {TraceApp} app @returns {Part} */
export function createVariables(app) {
    const { variables, variableCount } = app.trace;
    const head = element(
        'div',
        { className: 'row head', role: 'row' },
        element('span', 'number share', 'Share'),
        element('span', 'number', 'D1 misses'),
        element(
            'span',
            { className: 'number brief ratio', title: 'D1 misses for each access' },
            'Ratio',
        ),
        element('span', { className: 'cause', title: 'The main cause of its misses' }, 'Mostly'),
        element(
            'span',
            { className: 'number brief', title: 'Of the bytes that its misses fetched' },
            'Used',
        ),
        element('span', 'number ll', 'LL misses'),
        element('span', 'number accesses', 'Accesses'),
        element('span', 'name', 'Variable'),
    );
    const list = createList('variables', 22);
    list.node.onpointerleave = hideTip;
    const bar = element(
        'div',
        'bar',
        element('h2', {}, 'Variables'),
        element('span', 'facts', formatWhole(variableCount)),
    );
    const caption = element('div', 'caption', `${BASIS} Click a variable to plot it alone.`);
    return {
        node: element(
            'section',
            'panels',
            bar,
            element('div', { className: 'column', role: 'table' }, head, list.node),
            caption,
        ),
        render: () => list.show(variables.length, (index) => rowNode(app, index)),
    };
}
