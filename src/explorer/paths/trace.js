/* Hot paths in the page of a trace: their lanes, and their panel. */
import { penFor, themed } from '../base/canvas.js';
import { element, pointIn } from '../base/dom.js';
import { formatCount, formatWhole } from '../base/format.js';
import { hideTip, showTip } from '../frame/tooltip.js';
import { MARGIN } from '../frame/chart.js';
import { LANE, makeLanes } from './lanes.js';
import { createPathTable } from './table.js';

/** @import { TraceApp } from '../memory/model.js' */
/** @import { Part } from '../model/state.js' */

const TITLE = 'Hot paths';

/** @param {TraceApp} app @returns {Part} */
export function createTraceLanes(app) {
    const { hot } = app.trace;
    const { duration } = hot;
    const canvas = element('canvas', { role: 'img', ariaLabel: TITLE, onpointerleave: hideTip });
    const node = element(
        'div',
        { className: 'lanes', hidden: !hot.paths.length },
        element('div', 'caption', element('h2', {}, TITLE)),
        canvas,
    );
    function render() {
        const width = node.clientWidth - MARGIN.left - MARGIN.right;
        const lanes = makeLanes(hot, [0, duration], width, () => true);
        const pen = penFor(canvas, node.clientWidth, LANE * hot.paths.length + 4);
        lanes.draw(pen, MARGIN.left, 0);
        Object.assign(pen, { fillStyle: themed('muted'), textAlign: 'right' });
        hot.paths.forEach((_, i) => pen.fillText(`${i + 1}`, MARGIN.left - 6, (i + 0.45) * LANE));

        /** @param {MouseEvent} event */
        function placeOf(event) {
            const { x, y } = pointIn(event, canvas);
            return { time: Math.max(((x - MARGIN.left) / width) * duration, 0), y };
        }
        canvas.onpointermove = (event) => {
            const { time, y } = placeOf(event);
            const rows = lanes.describe(time, y, (length) => formatCount(length, 'instruction'));
            if (rows.length) showTip(event, `At instruction ${formatWhole(time)}`, rows);
            else hideTip();
        };
        canvas.onclick = (event) => {
            const { time, y } = placeOf(event);
            app.update({ panel: 'paths', path: lanes.find(time, y)?.path ?? -1 });
        };
    }
    return { node, render };
}

/** @param {TraceApp} app @returns {Part} */
export function createTracePaths(app) {
    const table = createPathTable();
    const setOpen = (/** @type {number} */ path) => app.update({ path });
    return {
        node: table.node,
        render: () => table.show(app.trace.hot, { open: app.state.path, setOpen }),
    };
}
