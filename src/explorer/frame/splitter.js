/* A handle between two parts, which sets the size of the one before it. */
import { drag, element } from '../base/dom.js';
import { clamp } from '../base/numbers.js';

const SMALLEST = 100;

/** @param {HTMLElement} part @param {'width' | 'height'} side @param {() => void} changed */
export function createSplitter(part, side, changed) {
    const node = element('div', { className: `splitter ${side}`, role: 'separator' });
    node.onpointerdown = (start) => {
        start.preventDefault();
        const [size, room] = [part, part.parentElement ?? part].map(
            (each) => each.getBoundingClientRect()[side],
        );
        const axis = side === 'width' ? 'clientX' : 'clientY';
        drag((event) => {
            const wanted = clamp(size + event[axis] - start[axis], SMALLEST, room - SMALLEST);
            Object.assign(part.style, { flex: `0 0 ${(wanted / room) * 100}%`, maxHeight: 'none' });
            changed();
        });
    };
    return node;
}
