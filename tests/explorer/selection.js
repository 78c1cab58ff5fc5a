/* Selecting and zooming as a user does. The numbers are those of 'sect report'. */
import assert from 'node:assert/strict';
import { dragOver, drawn, pointOn } from './browser.js';
import {
    addressWith,
    assertClose,
    checkPage,
    click,
    lineWith,
    pageOf,
    press,
    rowsOf,
    sectJson,
    tipAt,
    valueOf,
} from './harness.js';

/** The footer must name this command, and the table must hold its rows. */
async function assertAsReported(page, ...words) {
    assert.equal(await page.textContent('footer code'), `sect report ${words.join(' ')}`);
    const report = sectJson('report', ...words);
    const rows = await rowsOf(page, 'functions');
    assert.ok(report.samples > 0);
    assertClose(await valueOf(page, 'footer .total'), report.total, 'total');
    assert.equal(await valueOf(page, 'footer .samples'), report.samples);
    const sorted = (list) =>
        list
            .map((row) => ({ ...row, key: `${row.name} ${row.module ?? ''}` }))
            .sort((a, b) => a.key.localeCompare(b.key) || a.total - b.total);
    const [ours, theirs] = [rows, report.rows].map(sorted);
    assert.deepEqual(
        ours.map(({ key }) => key),
        theirs.map(({ key }) => key),
    );
    ours.forEach((row, i) => {
        for (const field of ['self', 'total', 'system', 'samples'])
            assertClose(row[field], theirs[i][field] ?? 0, `${row.name} ${field}`);
    });
    assert.equal(rows[0].self, Math.max(...rows.map(({ self }) => self)));
}

async function rangeFlags(page) {
    const [from, to] = (await addressWith(page, /range=/)).get('range').split(',');
    return ['--from', `${from}s`, '--to', `${to}s`];
}

/** The middle of the first instance of a phase, found by its tooltip. */
async function pointOfPhase(page, path) {
    const [[left, y], [right]] = [
        await pointOn(page, 'Phases', 0),
        await pointOn(page, 'Phases', 1),
    ];
    for (let x = left + 10; x < right; x += 30)
        if ((await tipAt(page, [x, y]))[1]?.trim() === path) return [x, y];
    assert.fail(`the timeline shows no phase ${path}`);
}

checkPage('first_screen_has_the_usual_strips_and_the_reports_numbers', async (page, open) => {
    await open(pageOf('base.sect'));
    assert.deepEqual(await page.locator('.strip .name span').allTextContents(), [
        ...['Phases', 'CPU', 'explored', 'helper', 'explored'],
        ...[
            'Memory',
            'Page faults',
            ...(await page.getByTitle('Instructions a cycle').allTextContents()),
            'queue-depth',
            'Hot sections',
            ...(await page.getByTitle('Hot paths').allTextContents()),
        ],
    ]);
    assert.equal((await page.locator('.problem').allTextContents()).join(''), '');
    assert.equal(await page.textContent('.source h2'), 'solve');
    await press(page, '2');
    await assertAsReported(page, 'base.sect');
});

checkPage('a_dragged_range_gives_the_reports_numbers', async (page, open) => {
    await open(pageOf('base.sect'), '#panel=functions');
    await dragOver(page, 'CPU', 0.8, 0.1);
    const flags = await rangeFlags(page);
    assert.ok(Math.abs(parseFloat(flags[3]) / parseFloat(flags[1]) - 8) < 0.2, flags);
    await assertAsReported(page, 'base.sect', ...flags);

    await dragOver(page, 'CPU', 0.8, 0.6);
    const [, from, , to] = (await page.textContent('footer code')).split(' ').slice(3);
    assert.equal(from, flags[1], 'dragging one end leaves the other');
    assert.ok(Math.abs(parseFloat(to) / parseFloat(from) - 6) < 0.2, to);
    await press(page, 'Escape');
    await assertAsReported(page, 'base.sect');
});

checkPage('a_phase_and_a_thread_give_the_reports_numbers', async (page, open) => {
    await open(pageOf('base.sect'), '#panel=functions');
    await page.mouse.click(...(await pointOfPhase(page, 'work')));
    await drawn(page);
    await assertAsReported(page, 'base.sect', '--phase', 'work');
    assert.equal(
        await page.textContent('.source .path'),
        `explored.c:${lineWith('begin("work")')}`,
    );
    assert.match(await page.textContent('.code .chosen'), /sect_phase_begin\("work"\)/);

    const { tid } = sectJson('report', 'base.sect', '--by', 'thread').rows.find(
        ({ name }) => name === 'helper',
    );
    await click(page, page.getByTitle('helper', { exact: true }));
    await assertAsReported(page, 'base.sect', '--phase', 'work', '--thread', String(tid));
    await click(page, page.getByLabel('Clear phase work'));
    await assertAsReported(page, 'base.sect', '--thread', String(tid));
    assert.equal(await page.textContent('.source h2'), 'assist');
});

checkPage('events_and_processes_give_the_reports_numbers', async (page, open, running) => {
    await open(pageOf('base.sect'), '#panel=functions&owner=process%231');
    const pid = (await page.textContent('footer code')).split(' ').at(-1);
    await assertAsReported(page, 'base.sect', '--process', pid);
    if (sectJson('report', 'base.sect').source === 'timer')
        return running.skip('perf events are denied here');
    await open(pageOf('base.sect', 'faults.sect'), '#panel=functions&own=0');
    await assertAsReported(page, 'faults.sect');
    assert.ok(await page.getByLabel('Compare').isHidden(), 'faults are not set against seconds');
});

checkPage('phases_and_lines_have_the_reports_costs', async (page, open) => {
    await open(pageOf('base.sect'), '#panel=phases');
    const phases = await rowsOf(page, 'phases');
    for (const expected of sectJson('report', 'base.sect', '--by', 'phase').rows.filter(
        ({ count }) => count,
    )) {
        const row = phases.find(({ name }) => name === expected.name);
        for (const field of ['self', 'total', 'wall', 'count'])
            assertClose(row[field], expected[field], `${row.name} ${field}`);
    }
    assert.equal(
        phases.find(({ name }) => name === 'work/step').module,
        `explored.c:${lineWith('SECT_PHASE("step")')}`,
    );

    await click(page, page.locator('.phases .row', { hasText: 'work/step' }));
    const lines = await rowsOf(page, 'code');
    const reported = sectJson(
        'report',
        'base.sect',
        '--by',
        'line',
        '--phase',
        'work/step',
    ).rows.filter(({ file }) => file?.endsWith('explored.c'));
    assert.ok(reported.some(({ line }) => line === lineWith('solve(depth - 1)')));
    for (const [i, row] of lines.entries())
        for (const field of ['self', 'total'])
            assertClose(
                row[field],
                reported
                    .filter(({ line }) => line === i + 1)
                    .reduce((sum, each) => sum + each[field], 0),
                `line ${i + 1}`,
            );

    await click(page, page.getByTitle('queue-depth', { exact: true }));
    assert.match(await page.textContent('.code .chosen'), /sect_counter\("queue-depth"/);
});

checkPage('wheel_and_keys_zoom_and_the_address_restores_it', async (page, open) => {
    const file = pageOf('base.sect');
    await open(file, '#panel=functions');
    await press(page, 'v');
    const whole = parseFloat((await rangeFlags(page))[3]);
    await press(page, 'Escape');
    const view = async () => {
        await press(page, 'v');
        return (await page.textContent('footer code'))
            .match(/[\d.]+(?=s\b)/g)
            .map((time) => time / whole);
    };
    const assertView = async (expected) =>
        (await view()).forEach((share, i) =>
            assert.ok(Math.abs(share - expected[i]) < 0.005, `${share}, not ${expected[i]}`),
        );

    await page.mouse.move(...(await pointOn(page, 'CPU', 0.8)));
    await page.mouse.wheel(0, -250);
    await addressWith(page, /view=/);
    await assertView([0.4, 0.9]);
    await press(page, 'a');
    await assertView([0.325, 0.825]);
    await press(page, 's', 't');
    await assertView([0.2, 0.95]);

    const address = await addressWith(page, /theme=dark/);
    const picture = () => page.locator('.ruler canvas').evaluate((canvas) => canvas.toDataURL());
    const before = await picture();
    await open(file, `#${address}`);
    await assertAsReported(page, 'base.sect', ...(await rangeFlags(page)));
    assert.ok(before === (await picture()), 'the ruler looks the same');
    assert.equal(await page.getAttribute('html', 'data-theme'), 'dark');
    await press(page, '0');
    await assertView([0, 1]);
});

checkPage('found_phases_stand_in_for_markers', async (page, open) => {
    await open(pageOf('plain.sect'), '#panel=functions');
    for (const [along, name] of [
        [0.1, 'parse'],
        [0.9, 'solve'],
    ]) {
        const point = await pointOn(page, 'Found phases', along);
        assert.match((await tipAt(page, point))[1], new RegExp(name));
        await page.mouse.click(...point);
        await drawn(page);
        assert.equal((await rowsOf(page, 'functions'))[0].name, name);
    }
});

checkPage('the_heat_map_leads_to_the_code', async (page, open) => {
    await open(pageOf('base.sect'));
    await page.locator('.strip').last().scrollIntoViewIfNeeded();
    const hottest = sectJson('report', 'base.sect', '--by', 'section').rows[0];
    for (let row = 0; row < 8; row++) {
        const point = await pointOn(page, 'Hot sections', 0.6, 29 + 14 * row);
        if (!(await tipAt(page, point)).join().includes(`${hottest.module} ${hottest.start},`))
            continue;
        assert.ok((await tipAt(page, point)).includes(hottest.functions));
        await page.mouse.click(...point);
        await addressWith(page, /picked=/);
        return assert.ok(hottest.name.includes(await page.textContent('.source h2')));
    }
    assert.fail('the hottest section has no row');
});
