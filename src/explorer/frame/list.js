/* A scrolling list of any length, which builds only the rows in sight. */
import { element, fill } from '../base/dom.js';
import { clamp, indices } from '../base/numbers.js';

/** @param {string} className @param {number} rowHeight */
export function createList(className, rowHeight) {
    const sheet = element('div', 'sheet');
    const node = element(
        'div',
        { className: `list ${className}`, role: 'rowgroup', onscroll: draw },
        sheet,
    );
    node.style.setProperty('--row', `${rowHeight}px`);
    /** @type {{count: number, build: (index: number) => HTMLElement}} */
    let rows = { count: 0, build: () => sheet };

    function draw() {
        const first = clamp(Math.floor(node.scrollTop / rowHeight), 0, rows.count);
        const count = Math.min(Math.ceil(node.clientHeight / rowHeight) + 1, rows.count - first);
        /* Keep the keyboard focus when the rows are rebuilt. */
        const focused =
            sheet.contains(document.activeElement) && document.activeElement?.ariaRowIndex;
        const built = indices(count).map((i) =>
            Object.assign(rows.build(first + i), {
                role: 'row',
                ariaRowIndex: String(first + i + 1),
            }),
        );
        sheet.style.paddingTop = `${first * rowHeight}px`;
        fill(sheet, ...built);
        built.find((row) => row.ariaRowIndex === focused)?.focus({ preventScroll: true });
    }

    return {
        node,
        /** @param {number} count @param {(index: number) => HTMLElement} build @param {number} [centre] A row to scroll to. */
        show(count, build, centre) {
            rows = { count, build };
            sheet.style.height = `${count * rowHeight}px`;
            sheet.style.paddingTop = '0';
            if (centre !== undefined)
                node.scrollTop =
                    (centre - Math.floor(node.clientHeight / rowHeight / 2)) * rowHeight;
            draw();
        },
    };
}

/** The headings of a share, some numbers, a name and a place. @param {string} share @param {string[]} numbers @param {string} name @param {string} place */
export function headRow(share, numbers, name, place) {
    return element(
        'div',
        { className: 'row head', role: 'row' },
        element('span', 'number share', share),
        ...numbers.map((title) => element('span', 'number', title)),
        element('span', 'name', name),
        element('span', 'module', place),
    );
}

/** A cell with a bar behind its text. @param {string} text @param {number} share */
export function barCell(text, share) {
    const node = element('span', { className: 'number share', role: 'cell' }, text);
    node.style.setProperty('--share', `${share * 100}%`);
    return node;
}

/** A cell whose scopes give way to the name's last part. @param {string} name @param {string} title */
export function nameCell(name, title) {
    const last = Math.max(name.lastIndexOf('::'), 0);
    return element(
        'span',
        { className: 'scoped name', role: 'cell', title },
        element('span', 'scopes', name.slice(0, last)),
        element('span', {}, name.slice(last)),
    );
}

/** A cell that keeps the exact value of its rounded text. @param {string} key @param {number} value @param {string} text */
export function numberCell(key, value, text) {
    return element(
        'data',
        { className: `number ${key}`, role: 'cell', value: String(value) },
        text,
    );
}

/** @param {boolean} isChosen @param {() => void} choose @param {Node[]} cells */
export function choosableRow(isChosen, choose, ...cells) {
    const node = element(
        'div',
        { className: isChosen ? 'row chosen' : 'row', tabIndex: 0, onclick: choose },
        ...cells,
    );
    node.onkeydown = ({ key }) => void (key === 'Enter' && choose());
    return node;
}
