/* The table of hot paths. The open one is followed by its steps, each with its line of source. */
import { nthColour } from '../base/canvas.js';
import { element, swatch } from '../base/dom.js';
import { formatCount, formatSeconds, formatShare, formatWhole } from '../base/format.js';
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

/** @param {Path | Step} costs @param {boolean} isCompared */
function comparedCells(costs, isCompared) {
    const keys = /** @type {const} */ (['typical', 'slowest']);
    return (isCompared ? keys : []).map((key) => {
        const seconds = costs[key];
        return seconds === undefined
            ? element('span', { className: 'number', role: 'cell' })
            : numberCell(key, seconds, formatSeconds(seconds));
    });
}

/** @param {Path[]} paths */
function hasComparison(paths) {
    return paths.some(({ slowest }) => slowest !== undefined);
}

/** @param {Path} path @param {number} index @param {Choices} choices @param {boolean} isCompared */
function pathNode(path, index, { open, setOpen }, isCompared) {
    const node = choosableRow(
        false,
        () => setOpen(index === open ? -1 : index),
        barCell(formatShare(path.share), path.share),
        numberCell('count', path.count, formatWhole(path.count)),
        ...rateCells(path),
        ...comparedCells(path, isCompared),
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

/** @param {Step} step @param {Choices} choices @param {boolean} isCompared */
function stepNode(step, { isShown, show }, isCompared) {
    const { file, line, text } = step;
    const name = step.label ?? step.name;
    const base = file.split('/').pop();
    const place = line ? `${base}:${line}` : base || step.module;
    const cells = [
        barCell(formatShare(step.share), step.share),
        element('span', { className: 'number', role: 'cell' }),
        ...rateCells(step),
        ...comparedCells(step, isCompared),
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
function captionOf({ paths, basis, cost, absence }, open) {
    if (!paths.length) return absence ?? 'No path repeats enough to cover 1% of this run.';
    const { steps, length } = paths[open] ?? { steps: [], length: 0 };
    return [
        `${basis}${cost ? ` ${cost}` : ''}, over the whole run.`,
        hasComparison(paths) ? 'Slowest is the mean of the slowest 5% of occurrences.' : '',
        paths[0].missRate === undefined ? '' : 'Misses are simulated, for each 1,000 instructions.',
        steps.some(({ isTied }) => isTied) ? 'The order of some steps is a guess.' : '',
        steps.length < length ? `Only the first ${formatWhole(steps.length)} steps are here.` : '',
    ].join(' ');
}

export function createPathTable() {
    const misses = element('span', 'number', 'D1 / 1,000');
    const compared = ['Typical', 'Slowest'].map((text) => element('span', 'number', text));
    const head = element(
        'div',
        { className: 'row head', role: 'row' },
        element('span', 'number share', 'Share'),
        element('span', 'number', 'Count'),
        misses,
        ...compared,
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
            const isCompared = hasComparison(paths);
            for (const heading of compared) heading.hidden = !isCompared;
            plots.show(paths, open);
            list.show(paths.length + steps.length, (row) => {
                const [step, index] = [
                    steps[row - open - 1],
                    row > open ? row - steps.length : row,
                ];
                return step
                    ? stepNode(step, choices, isCompared)
                    : pathNode(paths[index], index, choices, isCompared);
            });
            caption.textContent = captionOf(hot, open);
        },
    };
}
