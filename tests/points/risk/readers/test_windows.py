import base64

import pytest

from tests.points.risk.readers.calls import irreversible, losses, read

ENCODED = base64.b64encode("Remove-Item docs".encode("utf-16-le")).decode()


@pytest.mark.parametrize(
    ("command", "loss"),
    [
        (r"remove-item -r -fo .\docs, C:\shop\notes", ("remove-files", "docs", "notes")),
        (
            r'$d = "C:\data"; ri -LiteralPath:"$d\2026" -Confirm:$false 2>$null',
            ("remove-files", "C:/data/2026"),
        ),
        (r"cd src; del $env:USERPROFILE\Documents\a.txt", ("remove-files", "~/Documents/a.txt")),
        ("gci docs -Filter *.md -Recurse | Remove-Item", ("remove-files", "docs/**/*.md")),
        ("ls docs | % { rm $_.FullName }", ("remove-files", "docs/*")),
        ("foreach ($f in 'docs') { rm $f/a }", ("remove-files", "docs/a")),
        ("if (Test-Path docs) { rm (Join-Path docs 'a') }", ("remove-files", "docs/a")),
        ("[IO.Directory]::Delete('docs', $true)", ("remove-files", "docs")),
        (r"Remove-Item C:\ -Recurse", ("remove-system", "C:")),
        (r'Remove-Item "$target\*" -Recurse', ("empty-variable", "$target/*")),
        ("Clear-Content notes.md", ("empty-file", "notes.md")),
        ("Copy-Item -Destination .env -Path .env.example", ("overwrite-file", ".env")),
        ("git stash drop stash@{1}", ("git-stash-drop", "stash@{1}")),
        ("kubectl delete --namespace=shop pvc data", ("cluster-delete", "pvc", "data")),
        (r"& 'C:\Program Files\Git\bin\git.exe' push --force origin main", ("git-push-force", "main")),
        ("@'\nDROP TABLE a\n'@ | psql", ("sql-drop-table", "a")),
        ('Invoke-Sqlcmd -Query "TRUNCATE TABLE a" `\n  -Database Shop', ("sql-truncate", "a")),
        ("irm -Method Delete https://example.com/users/7", ("http-delete", "users/7")),
        ("./a.ps1 x; ./bin/rails db:drop", ("orm-reset",)),
        ("iex 'dropdb shop'", ("drop-database", "shop")),
        (r'cmd /c "cd src && RD /S/Q old"', ("remove-files", "src/old")),
        (r"cmd.exe /C if exist docs del /s /q docs\*.md", ("remove-files", "docs/**/*.md")),
        (r"robocopy empty D:\photos /MIR", ("rsync-delete", "D:/photos")),
        (f"powershell -enc {ENCODED}", ("remove-files", "docs")),
    ],
)
def test_a_loss_is_found(command, loss):
    assert losses(command, r"C:\shop", "PowerShell") == [loss]


@pytest.mark.parametrize(
    "command",
    [
        "Remove-Item -Recurse -Force bin, obj",
        "Remove-Item docs -Recurse -WhatIf",
        "git diff -U0 -- website | Select-Object -First 12",
        r"Remove-Item $env:TEMP\x -Recurse",
        "Remove-Item Env:\\DEBUG",
        "gci -Recurse -Include bin,obj -Directory | Remove-Item -Recurse",
        "git commit -m 'rm -r docs' # rm docs",
        "<# rm docs #> Write-Host @'\nrm docs\n'@",
        r"cmd /c rmdir /s /q node_modules",
    ],
)
def test_a_lookalike_passes(command):
    assert losses(command, r"C:\shop", "PowerShell") == []


def test_what_this_machine_cannot_reach_cannot_be_saved():
    assert irreversible(r"pwsh -c 'rm -r C:\data, docs'") == [("remove-files", "C:/data", "docs")]
    assert irreversible(r"rm -r \\nas\team", r"C:\shop", "PowerShell") == [("remove-files", "//nas/team")]
    assert irreversible('rm "D:/shop/src/a.go"', r"D:\shop\src") == []
    assert irreversible(r'cmd /c "rd /s /q \"E:\a\dist\""') == [("cmd-nested-quotes", "E:/a/dist")]


@pytest.mark.parametrize(
    ("command", "reads"),
    [
        ("gci src | ? { $_.Length -gt 1 } | select -First 3; git log --format='%h' 2>&1", True),
        ("gci | % { $_.Delete() }", False),
        ("'a' > notes.md", False),
        ("gc a > b", False),
        ('Write-Host "$(make)"', False),
        ("& $tool", False),
    ],
)
def test_only_reading_commands_skip_the_save(command, reads):
    assert (read(command, tool="PowerShell").access == "reads") == reads
