/* What a page may hold, and what it must not do with it. */
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { readFileSync, writeFileSync } from 'node:fs';
import { inflateSync } from 'node:zlib';
import { browserName, pointOn } from './browser.js';
import {
    check,
    checkPage,
    click,
    lineWith,
    pageOf,
    press,
    program,
    rowsOf,
    scratch,
    sect,
    tipAt,
} from './harness.js';

const HOSTILE = `<img src=x onerror="document.title='run'"></script><!--\\&amp;é`;

function contentOf(file) {
    const [, packed] = /class="recording">([^<]*)/.exec(readFileSync(file, 'utf8'));
    return inflateSync(Buffer.from(packed, 'base64')).toString('latin1');
}

checkPage('hostile_names_stay_text', async (page, open) => {
    const [binary, directory] = [`${scratch}/<b>app`, '<i>run.sect'];
    execFileSync('objcopy', [
        '--strip-debug',
        '--redefine-sym',
        `assist=${HOSTILE}`,
        program,
        binary,
    ]);
    sect('record', '-o', directory, binary, HOSTILE);
    sect('record', '-o', 'short.sect', program, '<u>thread');
    await open(pageOf(directory, 'short.sect'), '#recording=0&compare=0');

    assert.equal(await page.textContent('h1'), `${binary} ${HOSTILE}`);
    assert.equal(await page.textContent('.source h2'), HOSTILE);
    assert.match(
        await page.textContent('.remark'),
        /no line information.*sect annotate '<i>run.sect'/,
    );
    const names = await page.locator('.strip .name span').allTextContents();
    assert.ok(names.includes(HOSTILE) && names.includes('<u>thread'), names);
    assert.equal((await page.locator('.problem').allTextContents()).join(''), '');
    assert.equal((await tipAt(page, await pointOn(page, 'Phases', 0.4)))[1].trim(), HOSTILE);
    const assertNoMarkup = async () => {
        assert.equal(
            await page
                .locator('img, u, body script, i:not(.swatch), b:not(.badge, .pair b, footer b)')
                .count(),
            0,
        );
        assert.equal(await page.title(), `${directory} and short.sect – sect`);
    };
    for (const [key, list] of [
        ['2', 'functions'],
        ['3', 'phases'],
    ]) {
        await press(page, key);
        assert.equal((await rowsOf(page, list))[0].name, HOSTILE);
        await click(page, page.locator(`.${list} .row`).first());
        await assertNoMarkup();
    }
    await click(page, page.getByLabel('Edit this strip').first());
    await click(page, page.locator('.switch button').last());
    await press(page, 'Escape', 'Escape');
    assert.match(
        (await rowsOf(page, 'code'))[lineWith('</script>') - 1].text,
        /<\/script><img src=x/,
    );
    await assertNoMarkup();
});

checkPage('no_source_keeps_the_text_out_and_the_costs_in', async (page, open) => {
    const [whole, bare] = [pageOf('base.sect'), pageOf('base.sect', '--no-source')];
    assert.ok(contentOf(whole).includes('TOUCHED_BYTES'));
    assert.ok(!contentOf(bare).includes('TOUCHED_BYTES'));
    await open(bare);
    assert.match(await page.textContent('.remark'), /--no-source/);
    assert.ok((await rowsOf(page, 'code')).some(({ self }) => self > 0));
});

checkPage('a_damaged_page_says_so', async (page, open) => {
    const text = readFileSync(pageOf('base.sect'), 'utf8');
    writeFileSync(`${scratch}/cut.html`, text.replace(/(class="recording">[^<]{400})[^<]*/, '$1'));
    /* Firefox also reports the failed stream as an error of the page. */
    if (browserName === 'firefox') page.removeAllListeners('pageerror');
    await open(`${scratch}/cut.html`);
    assert.match(await page.textContent('[role=alert]'), /cannot be read.*sect view/);
});

check('a_page_refers_to_no_other_file', () => {
    const text = readFileSync(pageOf('base.sect'), 'utf8');
    assert.deepEqual(text.match(/\b(?:src|href)="(?!data:)[^"]*"|^import |url\(/gm), null);
    assert.match(text, /default-src 'none'/);
});
