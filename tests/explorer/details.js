/* Small things that a user does or sees, each of which is easy to get wrong. */
import assert from 'node:assert/strict';
import { copyFileSync, rmSync } from 'node:fs';
import { doubleClick, dragOver, drawn, pointOn } from './browser.js';
import {
    addressWith,
    assertClose,
    checkPage,
    click,
    pageOf,
    press,
    program,
    readPage,
    rowsOf,
    scratch,
    sect,
    shellJson,
    tipAt,
    valueOf,
} from './harness.js';

const chipsOf = (page) => page.locator('footer .chip').allTextContents();
const stripNames = (page) => page.locator('.strip .name span').allTextContents();

/** Goes back or forward, as the browser's buttons do. */
async function travel(page, steps) {
    await page.evaluate(
        (by) =>
            new Promise(
                (done) => (
                    addEventListener('hashchange', () => done(), { once: true }),
                    history.go(by)
                ),
            ),
        steps,
    );
    await drawn(page);
}

/** How far along the run the middle of a thread's last instance of a phase is. */
function alongInstance({ instances, phases, columns, duration }, thread, path) {
    const end = columns.threadInstanceEnd[thread];
    const last = instances.phase.subarray(0, end).findLastIndex((id) => phases[id].path === path);
    return (instances.start[last] + instances.length[last] / 2) / duration;
}

checkPage('a_double_click_in_a_lane_selects_that_instance', async (page, open) => {
    const file = pageOf('ranks.sect');
    const recording = await readPage(file);
    const { threads, processes } = recording;
    const [main, side] = ['tangled', 'side'].map((wanted) =>
        threads.findIndex(({ name, process }) => name === wanted && processes[process].rank === 1),
    );
    await open(file, '#panel=functions');
    const along = alongInstance(recording, main, 'outer/step');
    const pointIn = (row) => pointOn(page, 'rank 1', along, 12 + 19 * row);
    for (const [row, path] of ['outer', 'outer/step', 'aside'].entries())
        assert.equal((await tipAt(page, await pointIn(row)))[1].trim(), path);

    for (const [row, thread, path, hottest, seconds] of [
        [1, main, 'outer/step', 'lead', 0.02],
        [2, side, 'aside', 'aside', 0.04],
    ]) {
        await doubleClick(page, await pointIn(row));
        const command = await page.textContent('footer code');
        assert.ok(
            command.endsWith(`--phase ${path} --rank 1 --thread ${threads[thread].id}`),
            command,
        );
        const report = shellJson(`${command} --by phase`);
        assert.equal(report.rows.find(({ name }) => name === path).count, 1);
        assertClose(await valueOf(page, 'footer .total'), report.total);
        assert.ok(report.total > 0 && report.total < 1.5 * seconds, `${report.total} s`);
        assert.equal((await rowsOf(page, 'functions'))[0].name, hottest);
        assert.match(await page.textContent('.code .chosen'), /SECT_PHASE\("(step|aside)"\)/);
        await travel(page, -1);
        assert.deepEqual(await chipsOf(page), []);
    }
});

checkPage('totals_are_marked_as_lower_bounds_where_stacks_are_cut', async (page, open) => {
    const hottestTotal = () => page.locator('.functions .row .total').first().textContent();
    await open(pageOf('leaves.sect'), '#panel=functions');
    assert.match(await hottestTotal(), /^≥\d/);
    await open(pageOf('plain.sect'), '#panel=functions');
    assert.match(await hottestTotal(), /^\d/);
});

checkPage('an_exec_is_no_new_process_and_a_phase_cut_short_counts', async (page, open) => {
    await open(pageOf('runs/exec.sect'), '#owner=thread%230&panel=ranks');
    assert.match(await page.textContent('.facts'), /s · 1 thread · /);
    assert.equal(await page.textContent('footer code'), 'sect report runs/exec.sect --thread sh');
    await press(page, '7', '?');
    assert.equal(await page.textContent('[aria-selected=true]'), 'Flame graph');
    assert.ok(!(await page.locator('kbd').allTextContents()).includes('7'));

    await open(pageOf('killed.sect'), '#panel=phases');
    const last = (await rowsOf(page, 'phases')).find(({ name }) => name === 'last');
    assert.ok(last.count === 1 && last.wall > 0.01, JSON.stringify(last));
});

checkPage('two_builds_pair_and_show_totals_and_noise', async (page, open) => {
    await page.setViewportSize({ width: 1024, height: 768 });
    await open(pageOf('old/app.sect', 'new/app.sect'), '#panel=functions&range=0,99&phase=work');
    assert.deepEqual(await page.locator('.switch span').allTextContents(), [
        'old/app.sect',
        'new/app.sect',
    ]);
    const isCut = (node) =>
        node.scrollWidth > node.clientWidth || node.getBoundingClientRect().right > innerWidth;
    for (const cell of await page.locator('footer > *, .functions .row:first-child data').all())
        assert.ok(!(await cell.evaluate(isCut)), await cell.textContent());

    const rows = await rowsOf(page, 'functions');
    const [solve, main] = ['solve', 'main'].map((wanted) =>
        rows.find(({ name }) => name === wanted),
    );
    assert.equal(rows[0], solve);
    assert.ok(solve.old > 0.1 && main.new < 0.01 && main.totalChange > 0.2, JSON.stringify(rows));
    assert.equal(await page.locator('.functions .grew.change').count(), 1);
    assert.match(
        await page.locator('.functions .row', { hasText: '(unnamed)' }).textContent(),
        /^≈/,
    );
    await press(page, '3');
    assert.equal((await rowsOf(page, 'phases'))[0].name, 'work/step');
});

checkPage('back_and_undo_restore_selections_and_strips', async (page, open) => {
    await open(pageOf('base.sect'));
    const usual = await stripNames(page);
    await dragOver(page, 'CPU', 0.2, 0.6);
    const range = await chipsOf(page);
    await click(page, page.getByTitle('helper', { exact: true }));
    const both = await chipsOf(page);
    for (const [steps, chips] of [
        [-1, range],
        [-1, []],
        [2, both],
    ]) {
        await travel(page, steps);
        assert.deepEqual(await chipsOf(page), chips);
    }

    await click(page, page.getByLabel('Remove this strip').first());
    await click(page, page.getByText('Reset'));
    await click(page, page.getByText('Undo'));
    assert.deepEqual(await stripNames(page), usual.slice(1));
    await travel(page, -3);
    assert.deepEqual([await stripNames(page), await chipsOf(page)], [usual, both]);
});

checkPage('a_search_goes_to_its_match_and_escape_ends_it', async (page, open) => {
    await page.setViewportSize({ width: 1024, height: 520 });
    await open(pageOf('base.sect'), '#inverted=1');
    const box = await page.locator('.flame').boundingBox();
    assert.equal((await tipAt(page, [box.x + 20, box.y + 15]))[0], 'all');
    await press(page, '/');
    assert.ok(await page.locator('.tip').isHidden());
    await page.keyboard.type('main');
    await drawn(page);
    assert.ok((await page.locator('.flame').evaluate((node) => node.scrollTop)) > 0);
    await press(page, 'Enter');
    assert.equal(await page.textContent('.source h2'), 'main');
    await press(page, 'Escape');
    assert.equal(await page.locator('.matched').count(), 0);

    await press(page, '2');
    const list = page.locator('.functions');
    assert.ok(await list.evaluate((node) => ((node.scrollTop = 50), node.scrollTop)));
    await click(page, page.locator('.head .total'));
    assert.equal(await list.evaluate((node) => node.scrollTop), 0);

    await open(pageOf('ranks.sect'), '#owner=thread%237');
    const [lane, strips] = await Promise.all(
        [page.getByTitle('rank 2', { exact: true }), page.locator('.strips')].map((each) =>
            each.boundingBox(),
        ),
    );
    assert.ok(lane.y >= strips.y && lane.y < strips.y + strips.height);
});

checkPage('the_editor_keeps_its_focus_and_reads_bounds', async (page, open) => {
    await open(pageOf('base.sect'));
    await click(page, page.getByText('Add strip'));
    await page.getByLabel('Kind').focus();
    await press(page, 'ArrowDown');
    await press(page, 'ArrowDown');
    assert.equal(await page.getByLabel('Kind').inputValue(), 'segments');
    await page.getByLabel('Max').fill('lots');
    assert.match(await page.textContent('.editor .problem'), /^Max is not a number/);
    await page.getByLabel('Max').fill('100M');
    await addressWith(page, /max%22%3A100000000%7D/);
    assert.equal(await page.textContent('.editor .problem'), '');
});

checkPage('source_is_legible_and_its_absence_has_the_true_cause', async (page, open) => {
    for (const theme of ['light', 'dark']) {
        await open(pageOf('base.sect'), `#theme=${theme}&phase=work/step&owner=thread%230`);
        const contrast = await page.locator('.code .chosen .self').evaluate((cell) => {
            const pen = new OffscreenCanvas(1, 1).getContext('2d', { willReadFrequently: true });
            const luminance = (...colours) => {
                for (const colour of colours)
                    Object.assign(pen, { fillStyle: colour }).fillRect(0, 0, 1, 1);
                const [red, green, blue] = [...pen.getImageData(0, 0, 1, 1).data].map(
                    (value) => ((value / 255 + 0.055) / 1.055) ** 2.4,
                );
                return 0.2126 * red + 0.7152 * green + 0.0722 * blue + 0.05;
            };
            const [row, own] = [cell.parentNode, cell].map((node) => getComputedStyle(node));
            const ratio =
                luminance(own.color) / luminance(row.backgroundColor, own.backgroundColor);
            return Math.max(ratio, 1 / ratio);
        });
        assert.ok(contrast >= 4.5, `${contrast} in ${theme}`);
    }

    copyFileSync(program, `${scratch}/rebuilt`);
    sect('record', '-o', 'rebuilt.sect', './rebuilt', 'name');
    rmSync(`${scratch}/rebuilt`);
    await open(pageOf('rebuilt.sect'));
    assert.match(await page.textContent('.remark'), /^rebuilt has changed or gone/);
});
