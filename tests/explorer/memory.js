/* The page of a trace, against 'sect-mem' and counts worked out on paper. */
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { dirname } from 'node:path';
import {
    checkPage,
    click,
    pageOf,
    press,
    program,
    rowsOf,
    scratch,
    sect,
    sectJson,
    tipAt,
    valueOf,
} from './harness.js';

const programs = dirname(program);
const CACHES = ['--d1', '32K,8,64', '--ll', '1M,16,64'];
const HOSTILE = '<img/src>&amp;</script>';

/** A test whose body gets the page of a command's trace, open, and a way to run 'sect-mem' on it. */
function checkTrace(name, trace, command, body) {
    checkPage(name, async (page, open, running) => {
        try {
            if (!existsSync(`${scratch}/${trace}`)) sect('trace', '-o', trace, ...command());
        } catch (error) {
            if (error.stderr?.includes('without Valgrind'))
                return running.skip('sect was built without Valgrind');
            throw error;
        }
        await open(pageOf(trace, ...CACHES));
        await body(page, (...words) => sectJson('mem', 'report', trace, ...CACHES, ...words));
    });
}

/** The tooltip, `along` a chart from 0 to 1. */
async function tipOn(page, title, along) {
    const box = await page.getByRole('img', { name: title }).last().boundingBox();
    return tipAt(page, [box.x + 52 + along * (box.width - 76), box.y + 40]);
}

function figureIn(tip, label) {
    const line = tip.find((each) => each.startsWith(`${label} `));
    return parseInt(line.slice(label.length).replaceAll(',', ''));
}

function patterns() {
    execFileSync('objcopy', [
        '--strip-debug',
        `--redefine-sym=fits=${HOSTILE}`,
        `${programs}/memory/patterns`,
        `${scratch}/<b>app`,
    ]);
    return ['./<b>app'];
}

checkTrace(
    'variables_sets_and_time_have_the_reports_counts',
    'patterns.trace',
    patterns,
    async (page, report) => {
        const { totals, rows } = report();
        assert.equal(await valueOf(page, 'footer .instructions'), totals.instructions);
        assert.equal(await valueOf(page, 'footer .ll'), totals.ll_misses);
        const shown = await rowsOf(page, 'variables');
        assert.equal(
            shown.reduce((sum, { d1 }) => sum + d1, 0),
            totals.d1_misses,
        );
        for (const name of ['too_large', 'one_set', HOSTILE]) {
            const [ours, theirs] = [shown, rows].map((list) =>
                list.find((row) => row.name === name),
            );
            assert.deepEqual(
                [ours.d1, ours.ll, ours.accesses, ours.used],
                [theirs.d1_misses, theirs.ll_misses, theirs.reads + theirs.writes, theirs.line_use],
            );
        }
        assert.equal(shown.find(({ name }) => name === 'one_set').cause, 'conflict');
        assert.equal(await page.locator('img, h1 b').count(), 0);

        const misses = await tipOn(page, /^Misses/, 0.5 / 64);
        assert.equal(figureIn(misses, 'one_set'), 900);
        assert.equal(figureIn(await tipOn(page, /^Misses/, 1.5 / 64), 'one_set'), 0);
        assert.equal(figureIn(await tipOn(page, /^Hits/, 5.5 / 64), 'too_large'), 16 * 100 * 3);
        const sum = misses
            .slice(1, -1)
            .reduce((all, line) => all + parseInt(line.split(' ').pop().replaceAll(',', '')), 0);
        assert.equal(sum, report('--by', 'set').rows.find(({ set }) => set === 0).d1_misses);

        const moment = await tipOn(page, /over the run/, 0.85);
        const start = Number(moment[0].split(' ').pop().replaceAll(',', ''));
        const length = Math.floor(totals.instructions / 300) + 1;
        const slice = report('--by', 'time', '--slice', String(length)).rows.find(
            (row) => row.start === start,
        );
        assert.ok(slice.d1_capacity > 0);
        assert.equal(figureIn(moment, 'Capacity'), slice.d1_capacity);
    },
);

checkTrace('a_curve_drops_where_its_variable_fits', 'patterns.trace', patterns, async (page) => {
    await click(page, page.locator('.variables .row', { hasText: 'too_large' }));
    await click(page, page.getByRole('tab', { name: 'Miss ratio' }));
    await press(page, 't');
    await page.waitForURL(/dark/);
    await page.reload();
    await page.waitForSelector('.variables .chosen');
    assert.equal(await page.locator('html').getAttribute('data-theme'), 'dark');
    const [small, large] = [
        await tipOn(page, 'Miss ratio', 0.5),
        await tipOn(page, 'Miss ratio', 1),
    ];
    assert.equal(figureIn(small, 'too_large'), 100 * 1024);
    assert.equal(figureIn(large, 'too_large'), 1024);
    assert.equal(large.length, 4);
});

checkTrace(
    'a_struct_shows_which_member_is_hot',
    'work.trace',
    () => [`${programs}/compare/exact_work`, '3'],
    async (page, report) => {
        await click(page, page.getByRole('tab', { name: 'Struct layout' }));
        const [position, mass] = await rowsOf(page, 'members');
        const field = report('--by', 'field').rows.find(({ name }) => name.endsWith('[].mass'));
        assert.deepEqual([position.name, position.size, position.accesses], ['position', 56, 0]);
        assert.deepEqual([mass.offset, mass.accesses, mass.d1], [56, 3 * 2048, field.d1_misses]);
        const [cold, hot] = [
            await page.locator('.member.unused').boundingBox(),
            await page.locator('.member.hot').boundingBox(),
        ];
        assert.equal(Math.round(cold.width / hot.width), 7);
        assert.equal((await tipAt(page, [hot.x + 5, hot.y + 5]))[0], 'mass: 8 bytes at 56');

        await click(page, page.locator('.variables .row', { hasText: '(unnamed stack)' }));
        assert.match(await page.locator('.empty').innerText(), /no one variable/);
    },
);

checkTrace(
    'a_plain_array_needs_no_rebuild',
    'typed.trace',
    () => [`${programs}/memory/patterns`],
    async (page) => {
        await click(page, page.getByRole('tab', { name: 'Struct layout' }));
        await click(page, page.locator('.variables .row', { hasText: 'too_large' }));
        assert.match(await page.locator('.empty').innerText(), /^too_large holds no struct/);
    },
);

checkTrace(
    'a_part_of_a_run_is_labelled_as_one',
    'part.trace',
    () => ['--function', 'solve', `${programs}/trace/stages`],
    async (page, report) => {
        const { totals, skipped_instructions: skipped } = report();
        const [kept, all] = [0, skipped].map((more) =>
            (totals.instructions + more).toLocaleString('en-US'),
        );
        const notice = await page.locator('.warnings').innerText();
        assert.ok(notice.includes(`traced for ${kept} of its ${all} instructions`), notice);
    },
);
