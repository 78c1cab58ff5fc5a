/* Light or dark: as chosen, or else as the system has it. */
import { forgetColours } from '../base/canvas.js';

export const prefersDark = matchMedia('(prefers-color-scheme: dark)');

/** @param {string} chosen */
export function applyTheme(chosen) {
    const theme = chosen || (prefersDark.matches ? 'dark' : 'light');
    if (document.documentElement.dataset.theme === theme) return;
    document.documentElement.dataset.theme = theme;
    forgetColours();
}

export function otherTheme() {
    return document.documentElement.dataset.theme === 'dark' ? 'light' : 'dark';
}
