/* The table of hot paths. The open one is followed by its steps, each with its line of source. */
import { nthColour } from '../base/canvas.js';
import { element, swatch } from '../base/dom.js';
import { formatCount, formatShare, formatWhole } from '../base/format.js';
import { barCell, choosableRow, createList, numberCell } from '../frame/list.js';
import { highlight } from '../panels/syntax.js';
import { createPathPlots } from './plots.js';

/** @import { HotPaths, Path, Step } from './model.js' */

/**
 * @typedef {object} Choices
 * @property {number} open A path, or -1.
 * @property {(path: number) => void} setOpen
 * @property {(step: Step) => boolean} [isShown]
 * @property {(step: Step) => void} [show]
 */

/** @param {{missRate?: number}} costs */
function rateCells({ missRate }) {
    return missRate === undefined ? [] : [numberCell('misses', missRate, missRate.toFixed(2))];
}

/** @param {Path} path @param {number} index @param {Choices} choices */
function pathNode(path, index, { open, setOpen }) {
    const node = choosableRow(
        false,
        () => setOpen(index === open ? -1 : index),
        barCell(formatShare(path.share), path.share),
        numberCell('count', path.count, formatWhole(path.count)),
        ...rateCells(path),
        element(
            'span',
            { className: 'name', role: 'cell', title: path.name },
            swatch(`var(--${nthColour(index)})`),
            path.name,
        ),
        element('span', { className: 'module', role: 'cell' }, formatCount(path.length, 'step')),
    );
    return Object.assign(node, { ariaExpanded: String(index === open) });
}

/** @param {Step} step @param {Choices} choices */
function stepNode(step, { isShown, show }) {
    const { file, line, text } = step;
    const name = step.label ?? step.name;
    const base = file.split('/').pop();
    const place = line ? `${base}:${line}` : base || step.module;
    const cells = [
        barCell(formatShare(step.share), step.share),
        element('span', { className: 'number', role: 'cell' }),
        ...rateCells(step),
        element(
            'span',
            { className: 'name', role: 'cell', title: text ? `${name}\n${text}` : name },
            name,
            text && element('code', {}, ...highlight(text)),
        ),
        element('span', { className: 'module', role: 'cell', title: file }, place),
    ];
    const node = show
        ? choosableRow(Boolean(isShown?.(step)), () => show(step), ...cells)
        : element('div', 'row', ...cells);
    node.classList.add('step');
    return node;
}

/** @param {HotPaths} hot @param {number} open */
function captionOf({ paths, basis, absence }, open) {
    if (!paths.length) return absence ?? 'No path repeats enough to cover 1% of this run.';
    const { steps, length } = paths[open] ?? { steps: [], length: 0 };
    return [
        `${basis}, over the whole run.`,
        paths[0].missRate === undefined ? '' : 'Misses are simulated, for each 1,000 instructions.',
        steps.length < length ? `Only the first ${formatWhole(steps.length)} steps are here.` : '',
    ].join(' ');
}

export function createPathTable() {
    const misses = element('span', 'number', 'D1 / 1,000');
    const head = element(
        'div',
        { className: 'row head', role: 'row' },
        element('span', 'number share', 'Share'),
        element('span', 'number', 'Count'),
        misses,
        element('span', 'name', 'Path'),
        element('span', 'module', 'Place'),
    );
    const list = createList('paths', 22);
    const caption = element('div', 'caption');
    const plots = createPathPlots();
    const table = element('div', { className: 'column', role: 'table' }, head, list.node);
    return {
        node: element('div', 'column', table, plots.node, caption),
        /** @param {HotPaths} hot @param {Choices} choices */
        show(hot, choices) {
            const [{ paths }, { open }] = [hot, choices];
            const steps = paths[open]?.steps ?? [];
            misses.hidden = paths[0]?.missRate === undefined;
            plots.show(paths, open);
            list.show(paths.length + steps.length, (row) => {
                const [step, index] = [
                    steps[row - open - 1],
                    row > open ? row - steps.length : row,
                ];
                return step ? stepNode(step, choices) : pathNode(paths[index], index, choices);
            });
            caption.textContent = captionOf(hot, open);
        },
    };
}
