/* The tooltip, which all parts of the page share. */
import { element, fill, swatch } from '../base/dom.js';

/**
 * A label with its value, a name from the program, or a note. Notes go last, each once.
 * @typedef {{colour?: string, label?: string, value?: string, code?: string, note?: string}} TipRow
 */

const OFFSET = 14;
const node = element('div', { className: 'tip', role: 'tooltip', hidden: true });

/** @param {TipRow} row */
function rowNode({ colour, label, value, code }) {
    if (code) return element('code', {}, code);
    return element(
        'div',
        'pair',
        colour && swatch(colour),
        element('span', {}, label),
        element('b', {}, value),
    );
}

/** @param {MouseEvent} event @param {string} title @param {TipRow[]} rows */
export function showTip({ clientX, clientY }, title, rows) {
    const notes = new Set(rows.flatMap(({ note }) => note ?? []));
    fill(
        node,
        element('h4', {}, title),
        ...rows.filter(({ note }) => !note).map(rowNode),
        ...[...notes].map((note) => element('p', {}, note)),
    );
    if (!node.isConnected) {
        document.body.append(node);
        /* These change what is under the pointer without moving it. */
        for (const type of ['keydown', 'hashchange', 'wheel']) addEventListener(type, hideTip);
    }
    node.hidden = false;
    /** @param {number} at @param {number} size @param {number} room */
    const place = (at, size, room) =>
        Math.max(at + OFFSET + size > room ? at - OFFSET - size : at + OFFSET, 0);
    const [left, top] = [
        place(clientX, node.offsetWidth, innerWidth),
        place(clientY, node.offsetHeight, innerHeight),
    ];
    node.style.translate = `${left}px ${top}px`;
}

export function hideTip() {
    node.hidden = true;
}
