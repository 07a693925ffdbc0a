"""`castlint server`, through a real client, and through raw bytes for what no client sends."""

import json
import os
import re
import subprocess

import pytest
import pytest_lsp
from lsprotocol import types

COMMAND = [os.environ["CASTLINT"], "server"]
OLD = 'import torch\ns = "😀"; ids = torch.LongTensor([1])\n'
FAULT = "import torch\nfrom lib import scale\n\nx = torch.ones(2).cuda()\ny = x * scale\n"


@pytest_lsp.fixture(config=pytest_lsp.ClientServerConfig(server_command=COMMAND))
async def client(lsp_client: pytest_lsp.LanguageClient):
    yield
    await lsp_client.shutdown_session()


async def start(client, encodings=None):
    general = types.GeneralClientCapabilities(position_encodings=encodings)
    return await client.initialize_session(types.InitializeParams(types.ClientCapabilities(general=general)))


async def published(client, path):
    await client.wait_for_notification(types.TEXT_DOCUMENT_PUBLISH_DIAGNOSTICS)
    return client.diagnostics[path.as_uri()]


async def opened(client, path, text):
    client.text_document_did_open(
        types.DidOpenTextDocumentParams(types.TextDocumentItem(path.as_uri(), "python", 1, text))
    )
    return await published(client, path)


async def changed(client, path, text):
    document = types.VersionedTextDocumentIdentifier(version=2, uri=path.as_uri())
    client.text_document_did_change(
        types.DidChangeTextDocumentParams(document, [types.TextDocumentContentChangeWholeDocument(text)])
    )
    return await published(client, path)


async def written(client, path, other, text):
    other.write_text(text)
    event = types.FileEvent(other.as_uri(), types.FileChangeType.Changed)
    client.workspace_did_change_watched_files(types.DidChangeWatchedFilesParams([event]))
    return await published(client, path)


def everything(path):
    return types.TextDocumentIdentifier(path.as_uri()), types.Range(types.Position(0, 0), types.Position(99, 0))


@pytest.mark.parametrize(("encoding", "column"), [("utf-8", 18), ("utf-16", 16), ("utf-32", 15)])
async def test_unsaved_text_is_checked_in_the_encoding_that_was_agreed(client, tmp_path, encoding, column):
    assert (await start(client, [encoding])).capabilities.position_encoding == encoding
    path = tmp_path / "never saved é.py"
    (found,) = await opened(client, path, OLD)
    assert (found.code, found.range.start.line, found.range.start.character) == ("CL101", 1, column)
    assert len(await changed(client, path, OLD + "def half_typed(x, \n")) == 1
    assert not await changed(client, path, "import torch\n")


async def test_other_files_and_settings_are_followed(client, tmp_path):
    (tmp_path / ".git").mkdir()
    (tmp_path / "lib.py").write_text("import torch\nscale = torch.ones(2).cuda()\n")
    path = tmp_path / "train.py"
    await start(client)
    assert not await opened(client, path, FAULT.replace("x * scale", "scale.numpy"))
    (found,) = await changed(client, path, FAULT.replace("x * scale", "scale.numpy()"))
    assert (found.code, found.related_information[0].location.uri) == ("CL312", (tmp_path / "lib.py").as_uri())
    (found,) = await written(client, path, tmp_path / "castlint.toml", 'severity = {CL312 = "warning"}\n')
    assert found.severity == types.DiagnosticSeverity.Warning
    assert not await written(client, path, tmp_path / "lib.py", "import torch\nscale = torch.ones(2)\n")


async def test_unsafe_fixes_are_marked_and_left_out_of_fix_all(client, tmp_path):
    path = tmp_path / "a.py"
    await start(client)
    await opened(client, path, OLD + "ids.half()\n")
    safe, unsafe, fix_all = await client.text_document_code_action_async(
        types.CodeActionParams(*everything(path), types.CodeActionContext([]))
    )
    assert ("(unsafe)" in safe.title, "(unsafe)" in unsafe.title, fix_all.kind) == (
        False,
        True,
        "source.fixAll.castlint",
    )
    (edit,) = fix_all.edit.changes[path.as_uri()]
    assert (edit.range.start.line, edit.range.end.line, edit.range.end.character) == (1, 2, 0)
    assert edit.new_text == 's = "😀"; ids = torch.tensor([1], dtype=torch.long, device="cpu")\n'


async def test_hover_and_hints_show_dtypes_and_devices(client, tmp_path):
    path = tmp_path / "a.py"
    await start(client)
    await opened(client, path, "import torch\n\n\ndef f():\n    x = torch.ones(2).half().cuda()\n    return x + 1\n")
    hints = await client.text_document_inlay_hint_async(types.InlayHintParams(*everything(path)))
    assert [(hint.position.line, hint.label) for hint in hints] == [
        (4, ": float16 on cuda"),
        (5, " -> float16 on cuda"),
    ]
    shown = await client.text_document_hover_async(types.HoverParams(everything(path)[0], types.Position(5, 11)))
    assert shown.contents.value == "x: float16 on cuda (as set on line 5)"


def test_malformed_and_cancelled_messages_cost_only_themselves(tmp_path):
    # The file takes long enough for the cancellation to arrive while the second request waits.
    text = "import torch\n" + "".join(f"def f{n}(x):\n    return x.half() + torch.ones({n})\n" for n in range(3000))
    document = {"uri": (tmp_path / "a.py").as_uri(), "text": text}
    hover = {
        "method": "textDocument/hover",
        "params": {"textDocument": document, "position": {"line": 0, "character": 0}},
    }
    messages = [
        {"id": 0, **hover},
        {"id": 1, "method": "initialize", "params": {}},
        b"{",
        b"[" * 100_000,
        [],
        {"method": "textDocument/didOpen", "params": 3},
        {"id": 2, "method": "textDocument/hover"},
        {"id": 3, "method": "unheard/of"},
        {"method": "textDocument/didOpen", "params": {"textDocument": document}},
        {"id": 4, **hover},
        {"id": 5, **hover},
        {"method": "$/cancelRequest", "params": {"id": 5}},
        {"id": 6, "method": "shutdown"},
        {"method": "exit"},
    ]
    bodies = [one if isinstance(one, bytes) else json.dumps(one).encode() for one in messages]
    given = b"".join(b"Content-Length: %d\r\n\r\n%s" % (len(body), body) for body in bodies)
    printed = subprocess.run(COMMAND, input=b"noise\r\n\r\n" + given, capture_output=True, check=True).stdout
    answers = [one for one in map(json.loads, re.split(rb"Content-Length: \d+\r\n\r\n", printed)[1:]) if "id" in one]
    codes = [(one["id"], one.get("error", {}).get("code")) for one in answers]
    assert codes[:5] == [(0, -32002), (1, None), (None, -32700), (None, -32700), (None, -32600)]
    assert codes[5:] == [(2, -32602), (3, -32601), (4, None), (5, -32800), (6, None)]
