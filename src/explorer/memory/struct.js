/* A struct's bytes, a cache line to a row, coloured by how often each member is used or misses. */
import { heat } from '../base/canvas.js';
import { element, fill, menu } from '../base/dom.js';
import { formatCount, formatWhole } from '../base/format.js';
import { extent } from '../base/numbers.js';
import { barCell, createList, numberCell } from '../frame/list.js';
import { hideTip, showTip } from '../frame/tooltip.js';
import { BASIS, countRows, formatPart, variableLabel } from './model.js';

/** @import { Part } from '../model/state.js' */
/** @import { Member, Trace, TraceApp, Variable } from './model.js' */

/** @type {[key: 'accesses' | 'd1' | 'll', title: string][]} */
const HEATS = [
    ['accesses', 'Accesses'],
    ['d1', 'D1 misses'],
    ['ll', 'LL misses'],
];

/** @param {Member} member @param {number} bytes Of it that are in this row. @param {number} level */
function memberBox({ name, offset, size, counts }, bytes, level) {
    const title = `${name}: ${formatCount(size, 'byte')} at ${formatWhole(offset)}`;
    const node = element('span', { onpointerleave: hideTip }, name);
    node.onpointermove = (event) => showTip(event, title, countRows(counts));
    node.className = !counts.accesses ? 'member unused' : level > 0.6 ? 'member hot' : 'member';
    node.style.width = `calc(${bytes} * 100% / var(--line))`;
    if (counts.accesses) node.style.background = heat(level);
    return node;
}

/**
 * Rows that only continue one member are left out.
 * @template {{offset: number, size: number}} T
 * @param {T[]} parts @param {number} line @param {(member: T, bytes: number) => HTMLElement} boxOf
 */
export function lineNodes(parts, line, boxOf) {
    const inside = parts.filter(({ size }) => size);
    const ends = inside.flatMap(({ offset, size }) => [offset, offset + size - 1]);
    const starts = [...new Set(ends.map((at) => at - (at % line)))];
    return starts.flatMap((start, i) => {
        const boxes = inside.flatMap((member) => {
            const bytes =
                Math.min(member.offset + member.size, start + line) -
                Math.max(member.offset, start);
            return bytes > 0 ? [boxOf(member, bytes)] : [];
        });
        const row = element(
            'div',
            'cache-line',
            element('span', 'offset', formatWhole(start)),
            element('div', 'bytes', ...boxes),
        );
        const skipped = i ? (start - starts[i - 1]) / line - 1 : 0;
        return skipped
            ? [element('div', 'skipped', `${formatCount(skipped, 'more line')} of the same`), row]
            : [row];
    });
}

/** @param {Member} member @param {number} part @param {number} whole */
function memberRow({ name, offset, size, counts }, part, whole) {
    return element(
        'div',
        'row',
        barCell(formatPart(part, whole), part / (whole || 1)),
        ...HEATS.map(([key]) => numberCell(key, counts[key], formatWhole(counts[key]))),
        numberCell('offset', offset, formatWhole(offset)),
        numberCell('size', size, size ? formatWhole(size) : ''),
        element('span', { className: 'name', role: 'cell', title: name }, name),
    );
}

/** @param {Trace} trace @param {Variable | undefined} variable Undefined for all of them. */
function whyNoLayout({ variables, lostNames }, variable) {
    const subject = variable && variableLabel(variable);
    if (variable?.isTyped) return `${subject} holds no struct, or one of over 511 members.`;
    if (!variable && variables.some(({ isTyped }) => isTyped))
        return 'No variable of a known type holds a struct.';
    const fact = subject ? `The type of ${subject} is not known` : 'No variable’s type is known';
    if (lostNames) return `${fact}: see the warning at the top.`;
    if (variable?.scope === 'heap') return `${fact}: give it with --type.`;
    return subject?.startsWith('(')
        ? `${subject} is no one variable, so it has no type.`
        : `${fact}: build with -g.`;
}

/** @param {TraceApp} app @returns {Part} */
export function createStruct(app) {
    const { variables, caches } = app.trace;
    const title = element('h2');
    const choice = menu('Colour by', HEATS, app.state.heat, (key) => app.update({ heat: key }));
    const picture = element('div', 'struct');
    picture.style.setProperty('--line', String(caches.d1.line));
    const head = element(
        'div',
        { className: 'row head', role: 'row' },
        element('span', 'number share', 'Share'),
        ...HEATS.map(([, text]) => element('span', 'number', text)),
        element('span', 'number offset', 'Offset'),
        element('span', 'number size', 'Size'),
        element('span', 'name', 'Member'),
    );
    const list = createList('members', 22);
    const shown = element(
        'div',
        'column',
        element(
            'div',
            'bar plain',
            title,
            element('span', 'spacer'),
            element('label', {}, 'Colour by', choice),
        ),
        picture,
        element('div', { className: 'column', role: 'table' }, head, list.node),
        element(
            'div',
            'caption long',
            `All elements together, drawn as if each began a cache line. ${BASIS}`,
        ),
    );
    const empty = element('p', 'empty');

    function render() {
        const variable = variables[app.state.variable] ?? variables.find(({ layout }) => layout);
        const layout = variable?.layout;
        shown.hidden = !layout;
        empty.hidden = Boolean(layout);
        fill(empty, !layout && whyNoLayout(app.trace, variable));
        if (!layout) return;
        const [key] = HEATS.find(([name]) => name === app.state.heat) ?? HEATS[0];
        const most = extent(layout.parts.map(({ counts }) => counts[key])).high || 1;
        choice.value = key;
        fill(
            title,
            `${layout.name}, ${formatCount(layout.size, 'byte')}, in ${variableLabel(variable)}`,
        );
        fill(
            picture,
            ...lineNodes(layout.parts, caches.d1.line, (member, bytes) =>
                memberBox(member, bytes, Math.sqrt(member.counts[key] / most)),
            ),
        );
        list.show(layout.parts.length, (i) =>
            memberRow(layout.parts[i], layout.parts[i].counts[key], variable.counts[key]),
        );
    }
    return { node: element('div', 'column', shown, empty), render };
}
