"""Walk tree-sitter's tree of a shell text, keeping track of directory, variables and exit status."""

import re
import threading
from collections.abc import Sequence
from functools import partial

import tree_sitter_bash
from msgspec.structs import replace
from tree_sitter import Language, Node, Parser

from jevk.points._shared.shell import words
from jevk.points._shared.shell.branches import chosen_branches, chosen_cases, chosen_pipelines, ends
from jevk.points._shared.shell.chains import ARGUMENTS, REDIRECTS, Pipeline, Stage, pipelines
from jevk.points._shared.shell.cmd import read_cmd
from jevk.points._shared.shell.lines import HEREDOC, Heredoc, prepare
from jevk.points._shared.shell.script import Command, Dialect, Limit, Script, Write, locate
from jevk.points._shared.shell.state import Shell
from jevk.points._shared.shell.words import source
from jevk.points._shared.shell.wrappers import FINDERS, program_of, run_by_find, unwrap

MAX_CHARACTERS = 2_000_000
MAX_UNQUOTED = 50_000
MAX_COMMANDS = 10_000
MAX_DEPTH = 40
MAX_OPERATORS = 4_000  # The grammar's recovery from errors is quadratic in them: about 0.15 s at this many.
_QUOTED = re.compile(r"""\\.|'[^']*+'|"(?:\\.|[^"\\$`]|\$(?!\())*+\"""", re.DOTALL)
_MAX_ARGUMENTS = 10
_NAMES_ENVIRONMENT = re.compile(r"\w*(ENV|ENVIRONMENT|STAGE|PROFILE|WORKSPACE|DATABASE|DATABASE_URL|PGHOST)")
_UNROLLED = 200  # Loops are followed value by value while there are fewer commands than this.
_NO_FILE = re.compile(r"/dev/(null|std(out|err)|tty|fd/\d+)$|>\(")
_CHANGES_PROGRAMS = re.compile(r"PATH|\w*PAGER|(GIT|LD|DYLD|BASH|RIPGREP|CURL)_\w+|CDPATH")
_BASH = Language(tree_sitter_bash.language())
_threads = threading.local()


def read(text: str, dialect: Dialect, context: Command, arguments: Sequence[str] | None) -> Script:
    reader = _Reader(is_file=arguments is not None)
    shell = Shell(context.directory, variables=dict(context.assignments))
    shell.set_arguments((arguments or ())[1:])
    if arguments:
        shell.variables |= {"0": arguments[0], "BASH_SOURCE": arguments[0]}
        text = text.replace("${BASH_SOURCE[0]}", "$0")
    try:
        reader.text(text, context, shell, dialect)
    except Limit as limit:
        return Script(tuple(reader.commands), str(limit))
    except RecursionError:
        return Script(tuple(reader.commands), "it is nested too deeply")
    return Script(tuple(reader.commands), doubtful=reader.doubtful)


class _Reader:
    """Each method gets `outer`: a command with no words yet, which holds all that its surroundings decide."""

    def __init__(self, is_file: bool) -> None:
        self.doubtful = False
        self._is_file = is_file
        self._functions: dict[str, Node] = {}  # Of a script file, whose functions run only when called.
        self.commands: list[Command] = []
        self._heredocs: list[Heredoc] = []
        self._depth = 0
        self._characters = 0

    def text(self, text: str, outer: Command, shell: Shell, dialect: Dialect = "sh") -> None:
        self._characters += len(text)
        if self._characters > MAX_CHARACTERS:
            raise Limit(f"it is over {MAX_CHARACTERS:,} characters long")

        def run(argv: Sequence[str], command: Command) -> str:
            self._run(argv, replace(command, directory=shell.directory), shell)
            return shell.directory

        if dialect == "cmd":
            read_cmd(text, replace(outer, directory=shell.directory), run)
        elif dialect == "powershell":
            from jevk.points._shared.shell.powershell import PowerShell  # Most users never need its grammar.

            powershell = PowerShell(run, self.commands, replace(outer, directory=shell.directory))
            powershell.read(text, outer)
            self.doubtful |= powershell.doubtful
        else:
            root = _tree(prepare(text, self._heredocs))
            self.doubtful |= root.has_error
            self._block(root.children, outer, shell)

    def _block(self, nodes: Sequence[Node], outer: Command, shell: Shell) -> None:
        """Statements one after another. Only the last one's status is the block's, unless `set -e` is on."""
        self._depth += 1
        if self._depth > MAX_DEPTH:
            raise Limit(f"it is nested more than {MAX_DEPTH} deep")
        places = [at for at, node in enumerate(nodes) if node.is_named and node.type != "comment"]
        for at, following in zip(places, [*places[1:], None], strict=False):
            detached = at + 1 < len(nodes) and nodes[at + 1].type == "&"
            last = following is None or nodes[following].text in (b"exit", b"exit $?")
            here = replace(outer, background=True, masked=True) if detached else outer
            chain = pipelines(nodes[at])
            self._chain(chosen_pipelines(chain, shell) if self._is_file else chain, last, here, shell)
            if shell.ended:
                break
        self._depth -= 1

    def _chain(self, chain: list[Pipeline], last: bool, outer: Command, shell: Shell) -> None:
        rescues = [at for at, pipeline in enumerate(chain) if pipeline.after == "||"]
        rescued = max((at for at in rescues if not _fails(chain[at])), default=0)
        for at, pipeline in enumerate(chain):
            counts = last or (shell.errexit and at == len(chain) - 1) or bool(rescues and at < rescues[-1])
            masked = outer.masked or pipeline.negated or at < rescued or not counts
            self._pipeline(pipeline.stages, replace(outer, masked=masked, after=pipeline.after), shell)

    def _pipeline(self, stages: list[Stage], outer: Command, shell: Shell) -> None:
        starts = []
        for stage in stages:
            starts.append(len(self.commands))
            hidden = stage is not stages[-1] and not shell.pipefail
            self._stage(stage, replace(outer, masked=True) if hidden else outer, shell)
            if stage is not stages[-1] and len(self.commands) > starts[-1]:
                feeder = self.commands[-1]
                outer = replace(outer, piped_from=feeder, stdin=words.printed(feeder) or "")
        end = len(self.commands)
        for start, following in zip(starts[-2::-1], starts[:0:-1], strict=True):
            taker = next((each for each in self.commands[following:end] if each.piped_from), None)
            for at in range(start, following):
                if not self.commands[at].piped_to:
                    self.commands[at] = replace(self.commands[at], piped_to=taker)
            end = following

    def _stage(self, stage: Stage, outer: Command, shell: Shell) -> None:
        node = stage.node
        if node is None or node.type == "command":
            self._simple([*(node.children if node else ()), *stage.extras], outer, shell)
            return
        for redirect in stage.extras:
            outer = self._redirected(redirect, [], outer, shell)
        if outer.writes and node.type in ("test_command", "declaration_command", "variable_assignment"):
            self.doubtful = True  # The file is opened, though no command runs.
        if node.type == "variable_assignment":
            name, value = self._assignment(node, outer, shell)
            shell.variables[name] = value
            if (
                _NAMES_ENVIRONMENT.fullmatch(name)
                and node.parent
                and source(node.parent).startswith("export ")
            ):
                shell.exported[name] = value[:200]
            self.doubtful |= bool(_CHANGES_PROGRAMS.fullmatch(name))
        elif node.type == "function_definition":
            self._define(node, outer, shell)
        elif node.type == "case_statement" and self._is_file:
            self._block(chosen_cases(node, self._word(node.named_children[0], outer, shell)), outer, shell)
        elif node.type == "if_statement" and self._is_file:
            nodes, surely = chosen_branches(node.children, shell)
            self._block(nodes, outer, shell)
            shell.ended = surely and any(map(ends, nodes))
        elif node.type == "while_statement" and self._is_file and re.match(r".*\$(#|\{?1)", source(node)):
            for _ in (shell.arguments or ())[:_MAX_ARGUMENTS]:  # The loop that reads the script's options.
                self._block(node.children if shell.arguments else (), outer, shell)
        elif node.type == "for_statement":
            self._loop(node, outer, shell)
        elif node.type in ARGUMENTS:
            self._word(node, outer, shell)
        else:  # Every branch is taken to run.
            self._block(node.children, outer, shell.child() if node.type == "subshell" else shell)

    def _define(self, node: Node, outer: Command, shell: Shell) -> None:
        if self._is_file:
            self._functions[source(node.named_children[0])] = node.named_children[-1]
            return
        self.doubtful = True
        arguments = shell.arguments
        shell.set_arguments(None)
        self._block(node.named_children[1:], outer, shell)
        shell.set_arguments(arguments)

    def _call(self, argv: Sequence[str], outer: Command, shell: Shell) -> None:
        body, arguments = (
            self._functions.pop(argv[0]),
            shell.arguments,
        )  # Taken out, so it cannot call itself.
        self._characters += body.end_byte - body.start_byte
        if self._characters > MAX_CHARACTERS:
            raise Limit("its functions are too long to follow")
        shell.set_arguments(argv[1:])
        self._block(body.children, outer, shell)
        shell.set_arguments(arguments)
        self._functions[argv[0]] = body

    def _loop(self, node: Node, outer: Command, shell: Shell) -> None:
        variable, body = node.child_by_field_name("variable"), node.child_by_field_name("body")
        values = [
            word
            for value in node.children_by_field_name("value")
            for word in self._words(value, outer, shell)
        ]
        for at, value in enumerate(
            (values or ["$@"] * (not self._is_file or shell.arguments != []))[:_UNROLLED]
        ):
            if variable and body and (at == 0 or len(self.commands) < _UNROLLED):
                self._characters += (body.end_byte - body.start_byte) * bool(at)
                if self._characters > MAX_CHARACTERS:
                    raise Limit("its loops are too long to follow")
                shell.variables[source(variable)] = value
                self._block(body.children, outer, shell)

    def _simple(self, parts: list[Node], outer: Command, shell: Shell) -> None:
        argv: list[str] = []
        for part in parts:
            kind = part.type
            if kind == "variable_assignment":
                name, value = self._assignment(part, outer, shell)
                outer = replace(outer, assignments=outer.assignments | {name: value})
            elif kind in REDIRECTS:
                outer = self._redirected(part, argv, outer, shell)
            elif kind == "subshell":
                self._block(part.children, outer, shell.child())
            else:
                argv += self._words(part.children[0] if kind == "command_name" else part, outer, shell)
        exported = [
            f"{name}={value}" for name, value in shell.exported.items() if name not in outer.assignments
        ]
        environment = " ".join([outer.environment, *exported]).strip()
        self._run(argv, replace(outer, directory=shell.directory, environment=environment), shell)

    def _run(self, argv: Sequence[str], outer: Command, shell: Shell) -> None:
        if len(self.commands) == MAX_COMMANDS:
            raise Limit(f"it has over {MAX_COMMANDS:,} commands")
        if len(outer.wrappers) > MAX_DEPTH:
            raise Limit(f"it is nested more than {MAX_DEPTH} deep")
        if argv[:1] == ["{"]:  # As in `time { make; }`.
            argv = argv[1:]
        if argv and argv[0] in self._functions:
            self._call(argv, outer, shell)
            return
        program = program_of(argv[0]) if argv else ""
        if wrapped := unwrap(program, argv[1:], outer.stdin):
            directory = "" if wrapped.place else outer.directory
            inner = replace(
                outer,
                wrappers=(*outer.wrappers, wrapped.name),
                place=wrapped.place or outer.place,
                environment=(outer.environment + wrapped.environment).strip(),
                assignments=outer.assignments | wrapped.assignments,
                directory=locate(directory, wrapped.directory) if wrapped.directory else directory,
                stdin="" if wrapped.text == outer.stdin else outer.stdin,
            )
            child = Shell(inner.directory, variables=shell.variables | inner.assignments)
            self.doubtful |= program == "time" and argv[1].startswith("-")  # `-o` writes a file.
            if wrapped.text:
                _set(argv[1:], child)
                child.set_arguments(wrapped.argv[1:] if wrapped.argv else None)
                inner = replace(inner, misquoted=wrapped.misquoted)
                self.text(wrapped.text, inner, child, wrapped.dialect)
            else:
                self._run(wrapped.argv, inner, child if wrapped.place else shell)
            return
        command = replace(outer, argv=tuple(argv), program=program)
        self.commands.append(command)
        if program in ("cd", "pushd", "popd", "Set-Location", "Push-Location", "Pop-Location"):
            _change_directory(command, shell)
        elif program == "shift" and shell.arguments:
            shell.set_arguments(shell.arguments[1:])
        elif program == "set":
            _set(command.args, shell)
        elif program in FINDERS:
            for inner_argv in run_by_find(argv):
                found = replace(outer, wrappers=(*outer.wrappers, program), piped_from=command, masked=True)
                self._run(inner_argv, found, shell.child())

    def _redirected(self, node: Node, argv: list[str], outer: Command, shell: Shell) -> Command:
        """Words after a redirection's target are arguments, and are added to `argv`."""
        if node.type not in REDIRECTS:
            return outer
        operator = next((child.type for child in node.children if not child.is_named), "")
        operands = [child for child in node.named_children if child.type != "file_descriptor"]
        target, *rest = [self._word(child, outer, shell) for child in operands] or [""]
        if target == "!" and rest:  # `>!` is how zsh forces a write.
            target = rest.pop(0)
        argv += rest
        if operator == "<<<":
            return replace(outer, stdin=target)
        number = target.removeprefix(HEREDOC)
        if number != target and number.isdecimal() and int(number[:9]) < len(self._heredocs):
            return replace(outer, stdin=self._body(self._heredocs[int(number[:9])], outer, shell))
        if operator == "<":
            return replace(outer, reads=target)
        duplicates = operator in ("<&", ">&-", "<&-") or (operator == ">&" and target.strip("-").isdigit())
        if duplicates or not target or _NO_FILE.match(target):
            return outer
        write = Write(
            target, operator.endswith(">>"), source(node).startswith("2"), shell.directory, outer.place
        )
        return replace(outer, writes=(*outer.writes, write))

    def _body(self, heredoc: Heredoc, outer: Command, shell: Shell) -> str:
        """A heredoc with a bare delimiter expands as a string in double quotes does."""
        long = len(heredoc.text) > MAX_OPERATORS  # A file's worth, in which only a command matters.
        if heredoc.expands and re.search(r"\$\(|`" if long else "[$`]", heredoc.text):
            quoted = re.sub(r'(\\.)|"', lambda match: match[1] or '\\"', heredoc.text, flags=re.DOTALL)
            root = _tree(f'x="{quoted}"')
            if not root.has_error:
                return self._assignment(root.children[0], outer, shell)[1]
        return heredoc.text

    def _assignment(self, node: Node, outer: Command, shell: Shell) -> tuple[str, str]:
        value = node.child_by_field_name("value")
        return source(node.children[0]), self._word(value, outer, shell) if value else ""

    def _word(self, node: Node, outer: Command, shell: Shell) -> str:
        return words.join(node, shell.variables, partial(self._substitute, outer, shell))

    def _words(self, node: Node, outer: Command, shell: Shell) -> list[str]:
        self.doubtful |= bool(re.search(rb"\$\{[^}]*`", node.text or b""))  # The grammar takes it for text.
        if shell.arguments is not None and node.text in (b'"$@"', b"$@", b"$*", b'"${@}"') and self._is_file:
            return shell.arguments
        return words.expand(node, shell.variables, partial(self._substitute, outer, shell))

    def _substitute(self, outer: Command, shell: Shell, node: Node) -> str | None:
        start = len(self.commands)
        inner = Command(wrappers=outer.wrappers, place=outer.place, substituted=True, masked=True)
        self._block(node.children, inner, shell.child())
        ran = self.commands[start:]
        if [each.program for each in ran[-2:]] == ["cd", "pwd"] and ran[-1].directory.startswith("/"):
            return ran[-1].directory  # As in `$(cd "$(dirname "$0")" && pwd)`.
        self.doubtful |= not ran and b"<" not in (node.text or b"")
        alone = len(self.commands) == start + 1 and node.type == "command_substitution"
        return words.printed(self.commands[-1]) if alone else None


def _tree(text: str) -> Node:
    bare = _QUOTED.sub("_", text) if len(text) > MAX_OPERATORS else ""
    if len(bare) > MAX_UNQUOTED:
        raise Limit(f"it has over {MAX_UNQUOTED:,} characters outside quotes and heredocs")
    if sum(map(bare.count, "|&<>(){}[]`")) + text.count("$") > MAX_OPERATORS:
        raise Limit(f"it has over {MAX_OPERATORS:,} operators, brackets and variables")
    if not hasattr(_threads, "parser"):
        _threads.parser = Parser(_BASH)
    parser: Parser = _threads.parser
    return parser.parse(text.encode("utf-8", "replace")).root_node


def _fails(pipeline: Pipeline) -> bool:
    """Is this the right side of `|| exit 1`, which passes a failure on?"""
    node = pipeline.stages[-1].node if pipeline.stages else None
    return bool(
        node and re.search(r"(^|[;{(]\s?)(false|(exit|return)(?! 0))\b[^;]*[;\s})]*$", source(node)[-80:])
    )


def _change_directory(command: Command, shell: Shell) -> None:
    target = next((word for word in command.args if word == "-" or not word.startswith("-")), "~")
    if command.program in ("popd", "Pop-Location") or target == "-":
        shell.directory = shell.earlier.pop() if shell.earlier else ""
    else:
        shell.earlier = [*shell.earlier[-MAX_DEPTH:], shell.directory]
        shell.directory = command.path(target)[:4096]


def _set(args: Sequence[str], shell: Shell) -> None:
    for before, word in zip(("", *args), args, strict=False):
        if word == "pipefail":
            shell.pipefail = before.startswith("-")
        elif word == "errexit":
            shell.errexit = before.startswith("-")
        elif re.fullmatch(r"[-+][a-df-z]*e[a-z]*", word):
            shell.errexit = word.startswith("-")
