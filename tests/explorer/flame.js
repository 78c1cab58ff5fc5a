/* The flame graph, read through its tooltips and its pixels. */
import assert from 'node:assert/strict';
import { formatSeconds } from '../../src/explorer/base/format.js';
import { costsOf } from '../../src/explorer/model/costs.js';
import { layOutFlame } from '../../src/explorer/model/flame.js';
import { initialState } from '../../src/explorer/model/state.js';
import { doubleClick, drawn } from './browser.js';
import {
    assertClose,
    check,
    checkPage,
    click,
    pageOf,
    press,
    readPage,
    rowsOf,
    sectJson,
    tipAt,
    valueOf,
} from './harness.js';

async function pointAt(page, along, depth) {
    const { x, y, width } = await page.locator('.flame canvas').boundingBox();
    return [x + 8 + along * (width - 16), y + 8 + 19 * depth + 9];
}

/** The boxes at some place across the graph, from the root down. */
async function stackAt(page, along) {
    const boxes = [];
    for (let depth = 0; ; depth++) {
        const point = await pointAt(page, along, depth);
        const [name, ...lines] = await tipAt(page, point);
        if (!name) return boxes;
        boxes.push({ name, lines, point });
    }
}

const namesOf = (boxes) => boxes.map(({ name }) => name).join(';');
const rowNamed = (report, wanted) => report.rows.find(({ name }) => name === wanted);

checkPage('the_flame_graph_searches_zooms_and_inverts', async (page, open) => {
    await open(pageOf('base.sect'));
    const report = sectJson('report', 'base.sect');
    const stack = await stackAt(page, 0.05);
    assert.match(namesOf(stack), /^all;main;.*solve;solve;solve;solve$/);
    const outer = stack.find(({ name }) => name === 'solve');
    assert.ok(outer.lines[0].includes(formatSeconds(rowNamed(report, 'solve').total)), outer.lines);

    assert.doesNotMatch(namesOf(await stackAt(page, 0.7)), /solve/);
    await doubleClick(page, outer.point);
    assert.equal((await tipAt(page, await pointAt(page, 0.99, stack.indexOf(outer))))[0], 'solve');

    await press(page, 'i');
    const inverted = await stackAt(page, 0.05);
    assert.deepEqual(
        inverted.slice(1).map(({ name }) => name),
        stack
            .slice(1)
            .map(({ name }) => name)
            .reverse(),
    );
    assert.ok(inverted[1].lines[0].includes(formatSeconds(rowNamed(report, 'solve').self)));

    await press(page, '/');
    await page.keyboard.type('SOLVE|assist');
    await drawn(page);
    assertClose(
        await valueOf(page, '.matched'),
        rowNamed(report, 'solve').total + rowNamed(report, 'assist').total,
    );
});

check('slivers_fill_what_the_wider_boxes_leave', async () => {
    const recording = await readPage(pageOf('base.sect'));
    const costs = costsOf(recording, initialState([recording]));
    const top = layOutFlame([costs], true, [], 0.3).boxes.filter(({ depth }) => depth === 1);
    assert.ok(top.at(-1).slivers > 1);
    assertClose(top.at(-1).left + top.at(-1).width, 1);
});

checkPage('two_recordings_open_on_their_difference', async (page, open) => {
    await open(pageOf('base.sect', 'slow.sect'));
    const [before, after] = ['base.sect', 'slow.sect'].map((name) => sectJson('report', name));
    const [old, now] = [before, after].map((report) => rowNamed(report, 'solve'));
    const isRed = (point) =>
        page.locator('.flame canvas').evaluate((canvas, [x, y]) => {
            const box = canvas.getBoundingClientRect();
            const pen = new OffscreenCanvas(1, 1).getContext('2d');
            pen.drawImage(canvas, box.x - x, box.y - y);
            const [red, , blue] = pen.getImageData(0, 0, 1, 1).data;
            return red > blue + 50;
        }, point);
    const assertGrowth = async () => {
        const box = (await stackAt(page, 0.15)).find(({ name }) => name === 'solve');
        assert.ok(box.lines[0].startsWith(`base.sect ${formatSeconds(old.total)}`), box.lines);
        assert.ok(box.lines[1].startsWith(`slow.sect ${formatSeconds(now.total)}`), box.lines);
        assert.ok(
            box.lines[2].startsWith(`change +${formatSeconds(now.total - old.total)}`),
            box.lines,
        );
        assert.ok(await isRed(box.point));
    };
    await assertGrowth();
    await click(page, page.locator('.switch button').first());
    await assertGrowth();

    await press(page, '2');
    const [top] = await rowsOf(page, 'functions');
    assert.equal(top.name, 'solve');
    assertClose(top.old, old.self);
    assertClose(top.new, now.self);
    assertClose(top.change, top.new - top.old);

    const memory = page.locator('.strip', { hasText: 'Memory' });
    assert.deepEqual(await memory.locator('.badge').allTextContents(), ['A', 'B']);
    assert.equal(await memory.count(), 2);
    await page.getByLabel('Arrangement').selectOption('overlaid');
    await drawn(page);
    assert.deepEqual(await memory.locator('.key').allTextContents(), ['Arss', 'Brss']);
    assert.equal(await memory.count(), 1);
});
