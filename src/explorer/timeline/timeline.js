/* The upper half of the page: the ruler, the strips, and the selected range over them. */
import { element, fill } from '../base/dom.js';
import { formatDuration } from '../base/format.js';
import { memo } from '../base/memo.js';
import { clamp } from '../base/numbers.js';
import { laneOf } from '../model/layout.js';
import { resolveOwner } from '../model/owners.js';
import { stripsOf } from '../model/presets.js';
import { GUTTER, makeScene } from './plots.js';
import { followPointer } from './pointer.js';
import { createRuler } from './ruler.js';
import { createStrip } from './strip.js';

/** @import { Strip } from '../model/layout.js' */
/** @import { Recording } from '../model/recording.js' */
/** @import { App, Part, Range } from '../model/state.js' */
/** @import { Scene } from './plots.js' */

/** @param {HTMLElement} node @param {Scene} scene @param {Range | null} range */
function placeRange(node, scene, range) {
    node.hidden = !range;
    if (!range) return;
    const [left, right] = range.map((time) => clamp(scene.x(time), -2, scene.width + 2));
    Object.assign(node.style, { left: `${left}px`, width: `${right - left}px` });
    fill(node, right > left && element('span', {}, formatDuration(range[1] - range[0])));
}

/**
 * The owner's lane, or else the first with one of its threads; or -1.
 * @param {Recording[]} recordings @param {Strip[]} strips @param {number} recording @param {string} owner
 */
function laneIndex(recordings, strips, recording, owner) {
    const threadsOf = (/** @type {string} */ each) =>
        resolveOwner(recordings[recording], each).threads;
    const owners = strips.map(laneOf).map((lane) => lane?.recording === recording && lane.owner);
    const wanted = new Set(threadsOf(owner));
    return owners.includes(owner)
        ? owners.indexOf(owner)
        : owners.findIndex((each) => each && threadsOf(each).some((thread) => wanted.has(thread)));
}

/** @param {App} app @returns {Part} */
export function createTimeline(app) {
    const ruler = createRuler(app);
    const list = element('div', { className: 'strips', onscroll: () => app.update({}) });
    const range = element('div', 'range');
    const cursor = element('div', { className: 'cursor', hidden: true });
    const overlay = element('div', 'overlay', range, cursor);
    const node = element(
        'section',
        { className: 'timeline', ariaLabel: 'Timeline' },
        ruler.node,
        list,
        overlay,
    );
    node.style.setProperty('--gutter', `${GUTTER}px`);

    const strips = () => stripsOf(app.recordings, app.state);
    const sceneFor = memo(makeScene);
    const rowsFor = memo((/** @type {Strip[]} */ shown) => {
        const made = shown.map((strip, index) => createStrip(app, strip, index));
        const { scrollTop } = list;
        fill(list, ...made.map((row) => row.node));
        list.scrollTop = scrollTop;
        return made;
    });
    const rows = () => rowsFor(strips());
    const scene = () =>
        sceneFor(
            app.recordings,
            strips(),
            app.state.view,
            Math.max(list.clientWidth - GUTTER, 1),
            app.state.hide,
        );
    const reveal = memo((/** @type {number} */ index) =>
        rows()[index]?.node.scrollIntoView({ block: 'nearest' }),
    );
    /* Threads that a link or a panel chose may be in one of a thousand lanes. */
    const revealLane = memo((/** @type {number} */ recording, /** @type {string} */ owner) => {
        if (owner && !list.matches(':hover'))
            rows()[laneIndex(app.recordings, strips(), recording, owner)]?.node.scrollIntoView({
                block: 'nearest',
            });
    });
    followPointer(app, { node: list, cursor, scene, rows });

    function render() {
        const [shown, current] = [rows(), scene()];
        /* Render the ruler first, since its size decides the room for strips. */
        ruler.render(current);
        reveal(app.state.editing);
        revealLane(app.state.recording, app.state.owner);
        const { scrollTop, clientHeight } = list;
        let top = -scrollTop;
        for (const row of shown) {
            if (top + row.strip.height > 0 && top < clientHeight) row.render(current);
            top += row.strip.height + 1;
        }
        overlay.style.width = `${current.width}px`;
        placeRange(range, current, app.state.range);
    }
    return { node, render };
}
