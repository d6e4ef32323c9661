// This runs before the page is drawn, so that it never shows in the other theme first.
if (localStorage.theme) document.documentElement.dataset.theme = localStorage.theme;
