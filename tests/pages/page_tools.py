import shutil


def need_chromium(need):
    if not shutil.which("chromium-headless-shell") and not shutil.which("chromium-browser"):
        need("chromium")
