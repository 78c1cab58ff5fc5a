/* What the mouse does over the strips. */
import { drag, pointIn } from '../base/dom.js';
import { formatMoment } from '../base/format.js';
import { clamp, roundStep } from '../base/numbers.js';
import { hideTip, showTip } from '../frame/tooltip.js';
import { laneOf } from '../model/layout.js';
import { choosing, panBy, show, showSelection, zoomBy } from '../model/state.js';
import { GUTTER, placePlots } from './plots.js';

/** @import { Strip } from '../model/layout.js' */
/** @import { App, Range } from '../model/state.js' */
/** @import { Scene } from './plots.js' */

/**
 * @typedef {object} Stage
 * @property {HTMLElement} node Holds the strips.
 * @property {HTMLElement} cursor
 * @property {() => Scene} scene
 * @property {() => {node: HTMLElement, strip: Strip}[]} rows
 */

const GRIP_PIXELS = 4;
const WHEEL_PIXELS_PER_DOUBLING = 250;
const WHEEL_LINE_PIXELS = 30;

/** @param {Stage} stage @param {MouseEvent} event */
function locate(stage, event) {
    const { view, width } = stage.scene();
    const x = pointIn(event, stage.node).x - GUTTER;
    const perPixel = (view[1] - view[0]) / width;
    return {
        x,
        inside: x >= 0 && x <= width,
        time: view[0] + clamp(x, 0, width) * perPixel,
        perPixel,
    };
}

/** The plots under the pointer, with the point in each. @param {Stage} stage @param {MouseEvent} event */
function plotsAt(stage, event) {
    const row = stage.rows().find(({ node }) => node.contains(/** @type {Node} */ (event.target)));
    const { inside, time } = locate(stage, event);
    if (!row || !inside) return [];
    const { y } = pointIn(event, row.node);
    const lane = laneOf(row.strip)?.owner;
    return placePlots(stage.scene(), row.strip)
        .filter(({ top, height }) => y >= top && y < top + height)
        .map(({ layer, plot, top, height }) => ({
            layer,
            plot,
            lane,
            point: { time, y: y - top, height },
        }));
}

/** Which end of the selection the pointer is on, or -1. @param {App} app @param {Stage} stage @param {MouseEvent} event */
function grippedEnd({ state }, stage, event) {
    const { x } = locate(stage, event);
    return (
        state.range?.findIndex((time) => Math.abs(stage.scene().x(time) - x) <= GRIP_PIXELS) ?? -1
    );
}

/** @param {App} app @param {Stage} stage @param {PointerEvent} event */
function hover(app, stage, event) {
    const { x, inside, time, perPixel } = locate(stage, event);
    stage.cursor.hidden = !inside;
    stage.cursor.style.left = `${x}px`;
    stage.node.classList.toggle('gripping', grippedEnd(app, stage, event) >= 0);
    const rows = event.buttons
        ? []
        : plotsAt(stage, event).flatMap(({ plot, point }) => plot.describe(point));
    if (rows.length) showTip(event, formatMoment(time, perPixel), rows);
    else hideTip();
}

/** @param {App} app @param {Stage} stage @param {MouseEvent} event */
function click(app, stage, event) {
    for (const { layer, plot, point } of plotsAt(stage, event)) {
        const changes = plot.click?.(point, app.state);
        if (changes) return app.update({ ...choosing(app.state, layer.recording), ...changes });
    }
    const { time } = locate(stage, event);
    const { range } = app.state;
    if (range && (time < range[0] || time >= range[1])) app.update({ range: null });
}

/** @param {App} app @param {Stage} stage @param {MouseEvent} event */
function doubleClick(app, stage, event) {
    if (!locate(stage, event).inside) return;
    for (const { layer, plot, point, lane } of plotsAt(stage, event)) {
        const changes = plot.doubleClick?.(point, lane);
        if (changes) app.update({ ...choosing(app.state, layer.recording), ...changes });
    }
    showSelection(app);
}

/** @param {App} app @param {Stage} stage @param {PointerEvent} start */
function select(app, stage, start) {
    /* Round times make short commands. */
    const timeOf = (/** @type {PointerEvent} */ event) => {
        const { time, perPixel } = locate(stage, event);
        const step = roundStep(Math.max(perPixel / 5, 1), [1]);
        return Math.round(time / step) * step;
    };
    const end = grippedEnd(app, stage, start);
    const anchor = app.state.range?.[1 - end] ?? timeOf(start);
    let dragged = false;
    drag(
        (event) => {
            dragged ||= Math.abs(event.clientX - start.clientX) > GRIP_PIXELS;
            const range = /** @type {Range} */ ([anchor, timeOf(event)].sort((a, b) => a - b));
            if (dragged) app.update({ range: range[0] < range[1] ? range : null });
        },
        () => dragged || click(app, stage, start),
    );
}

/** @param {App} app @param {Stage} stage @param {PointerEvent} start */
function pan(app, stage, start) {
    const [from, to] = app.state.view;
    const { perPixel } = locate(stage, start);
    drag(({ clientX }) => {
        const shift = (start.clientX - clientX) * perPixel;
        show(app, [from + shift, to + shift]);
    });
}

/** Over the labels the wheel scrolls as usual. @param {App} app @param {Stage} stage @param {WheelEvent} event */
function wheel(app, stage, event) {
    const { inside, time } = locate(stage, event);
    if (!inside) return;
    event.preventDefault();
    hideTip();
    const unit = event.deltaMode === WheelEvent.DOM_DELTA_PIXEL ? 1 : WHEEL_LINE_PIXELS;
    const [across, down] = [event.deltaX * unit, event.deltaY * unit];
    if (event.shiftKey || Math.abs(across) > Math.abs(down))
        panBy(app, (across || down) / stage.scene().width);
    else zoomBy(app, 2 ** (down / WHEEL_PIXELS_PER_DOUBLING), time);
}

/** @param {App} app @param {Stage} stage */
export function followPointer(app, stage) {
    const { node } = stage;
    node.onpointermove = (event) => hover(app, stage, event);
    node.onpointerleave = () => {
        stage.cursor.hidden = true;
        hideTip();
    };
    node.onpointerdown = (event) => {
        if (event.button > 1 || event.defaultPrevented || !locate(stage, event).inside) return;
        (event.shiftKey || event.button === 1 ? pan : select)(app, stage, event);
    };
    node.ondblclick = (event) => doubleClick(app, stage, event);
    node.addEventListener('wheel', (event) => wheel(app, stage, event), { passive: false });
}
