"""Functions on expressions. docs/cpp.md gives the type of each result."""

from __future__ import annotations

from collections.abc import Callable as _Function, Sequence
from typing import Any

from . import _core, _expr
from ._errors import compile_error as _compile_error
from ._expr import BFloat, Expr, ExprLike, Float, Int, RDom, Type, UInt, Var
from ._func import Func, FuncRef, Values, components as _components

_Unary = _Function[[ExprLike], Expr]
_Binary = _Function[[ExprLike, ExprLike], Expr]
_Ternary = _Function[[ExprLike, ExprLike, ExprLike], Expr]


def _builtin(name: str) -> _Function[..., Expr]:
    def function(*args: ExprLike) -> Expr:
        return _expr.call(name, *args)

    function.__name__ = function.__qualname__ = name
    return function


abs: _Unary = _builtin("abs")
acos: _Unary = _builtin("acos")
acosh: _Unary = _builtin("acosh")
asin: _Unary = _builtin("asin")
asinh: _Unary = _builtin("asinh")
atan: _Unary = _builtin("atan")
atanh: _Unary = _builtin("atanh")
ceil: _Unary = _builtin("ceil")
cos: _Unary = _builtin("cos")
cosh: _Unary = _builtin("cosh")
count_leading_zeros: _Unary = _builtin("count_leading_zeros")
count_trailing_zeros: _Unary = _builtin("count_trailing_zeros")
erf: _Unary = _builtin("erf")
exp: _Unary = _builtin("exp")
fast_cos: _Unary = _builtin("fast_cos")
fast_exp: _Unary = _builtin("fast_exp")
fast_inverse: _Unary = _builtin("fast_inverse")
fast_inverse_sqrt: _Unary = _builtin("fast_inverse_sqrt")
fast_log: _Unary = _builtin("fast_log")
fast_sin: _Unary = _builtin("fast_sin")
floor: _Unary = _builtin("floor")
fract: _Unary = _builtin("fract")
is_finite: _Unary = _builtin("is_finite")
is_inf: _Unary = _builtin("is_inf")
is_nan: _Unary = _builtin("is_nan")
likely: _Unary = _builtin("likely")
likely_if_innermost: _Unary = _builtin("likely_if_innermost")
log: _Unary = _builtin("log")
popcount: _Unary = _builtin("popcount")
round: _Unary = _builtin("round")
sin: _Unary = _builtin("sin")
sinh: _Unary = _builtin("sinh")
sqrt: _Unary = _builtin("sqrt")
strict_float: _Unary = _builtin("strict_float")
tan: _Unary = _builtin("tan")
tanh: _Unary = _builtin("tanh")
trunc: _Unary = _builtin("trunc")

absd: _Binary = _builtin("absd")
atan2: _Binary = _builtin("atan2")
div_round_to_zero: _Binary = _builtin("div_round_to_zero")
fast_pow: _Binary = _builtin("fast_pow")
halving_add: _Binary = _builtin("halving_add")
halving_sub: _Binary = _builtin("halving_sub")
hypot: _Binary = _builtin("hypot")
mod_round_to_zero: _Binary = _builtin("mod_round_to_zero")
pow: _Binary = _builtin("pow")
rounding_halving_add: _Binary = _builtin("rounding_halving_add")
rounding_shift_left: _Binary = _builtin("rounding_shift_left")
rounding_shift_right: _Binary = _builtin("rounding_shift_right")
saturating_add: _Binary = _builtin("saturating_add")
saturating_sub: _Binary = _builtin("saturating_sub")
widen_right_add: _Binary = _builtin("widen_right_add")
widen_right_mul: _Binary = _builtin("widen_right_mul")
widen_right_sub: _Binary = _builtin("widen_right_sub")
widening_add: _Binary = _builtin("widening_add")
widening_mul: _Binary = _builtin("widening_mul")
widening_shift_left: _Binary = _builtin("widening_shift_left")
widening_shift_right: _Binary = _builtin("widening_shift_right")
widening_sub: _Binary = _builtin("widening_sub")

clamp: _Ternary = _builtin("clamp")
fma: _Ternary = _builtin("fma")
lerp: _Ternary = _builtin("lerp")
mul_shift_right: _Ternary = _builtin("mul_shift_right")
rounding_mul_shift_right: _Ternary = _builtin("rounding_mul_shift_right")
unsafe_promise_clamped: _Ternary = _builtin("unsafe_promise_clamped")

# These take a seed, or nothing.
random_float = _builtin("random_float")
random_int = _builtin("random_int")
random_uint = _builtin("random_uint")


def logical_not(value: ExprLike) -> Expr:
    return _expr.call("!", value)


def min(*values: ExprLike) -> Expr:
    """Unlike an operator, this takes a Python int as an int32."""
    return _expr.call("min", *map(_expr.native, values))


def max(*values: ExprLike) -> Expr:
    """Unlike an operator, this takes a Python int as an int32."""
    return _expr.call("max", *map(_expr.native, values))


def cast(type: Type, value: ExprLike) -> Expr:
    """A Python float is rounded only once, to `type`."""
    return Expr(_core.cast(type, _expr.native(value, float_bits=64)))


def saturating_cast(type: Type, value: ExprLike) -> Expr:
    return Expr(_core.saturating_cast(type, _expr.native(value, float_bits=64)))


def _to(type: Type, convert: _Function[[Type, ExprLike], Expr] = cast) -> _Unary:
    return lambda value: convert(type, value)


i8, i16, i32, i64 = _to(Int(8)), _to(Int(16)), _to(Int(32)), _to(Int(64))
u8, u16, u32, u64 = _to(UInt(8)), _to(UInt(16)), _to(UInt(32)), _to(UInt(64))
f16, f32, f64, bf16 = _to(Float(16)), _to(Float(32)), _to(Float(64)), _to(BFloat(16))
i8_sat, u8_sat = _to(Int(8), saturating_cast), _to(UInt(8), saturating_cast)
i16_sat, u16_sat = _to(Int(16), saturating_cast), _to(UInt(16), saturating_cast)
i32_sat, u32_sat = _to(Int(32), saturating_cast), _to(UInt(32), saturating_cast)
i64_sat, u64_sat = _to(Int(64), saturating_cast), _to(UInt(64), saturating_cast)


def reinterpret(type: Type, value: ExprLike) -> Expr:
    return Expr(_core.reinterpret(type, _expr.native(value)))


def extract_bits(type: Type, value: ExprLike, first: ExprLike) -> Expr:
    return Expr(_core.extract_bits(type, _expr.native(value), _expr.operand(first)))


def concat_bits(parts: Sequence[ExprLike]) -> Expr:
    return Expr(_core.concat_bits([_expr.native(part) for part in parts]))


def undef(type: Type) -> Expr:
    return Expr(_core.undef(type))


def _is_tuple(values: Values) -> bool:
    return isinstance(values, tuple | list) or isinstance(values, FuncRef) and len(values) > 1


def _each_component(function: _Function[..., Expr], choices: Sequence[Values]) -> Any:
    """Applies `function` to each component in turn. A single value serves for all of them."""
    sizes = {len(_components(each)) for each in choices if _is_tuple(each)}
    if not sizes:
        return function(*choices)
    if len(sizes) > 1:
        raise _compile_error(f"tuples of different sizes, {sorted(sizes)}, are chosen between")
    size = sizes.pop()
    rows = [_components(each) * (1 if _is_tuple(each) else size) for each in choices]
    return tuple(function(*column) for column in zip(*rows, strict=True))


def select(*args: Values) -> Any:
    """The value after the first condition that holds, or else the last: an Expr or a tuple."""
    return _each_component(_builtin("select"), args)


def mux(index: ExprLike, values: Sequence[Values] | FuncRef) -> Any:
    """The value at `index`, or else the last: an Expr or a tuple."""
    return _each_component(_builtin("mux"), [index, *values])


def print_when(condition: ExprLike, *args: ExprLike | str) -> Expr:
    """The first of `args`, which are all printed on standard error where `condition` holds."""
    return Expr(_core.print_when(_expr.operand(condition), _expr.message(args)))


def print(*args: ExprLike | str) -> Expr:
    return print_when(True, *args)


def require(condition: ExprLike, value: ExprLike, *args: ExprLike | str) -> Expr:
    """`value`. Where `condition` fails, the pipeline stops with an error that shows `args`."""
    return Expr(_core.require(_expr.operand(condition), _expr.operand(value), _expr.message(args)))


def _reduction(function: str, gives_tuple: bool = False) -> _Function[..., Any]:
    def reduce(*args: Any, name: str = "") -> Any:
        """Takes `[rdom,] value[, name]`."""
        if args and isinstance(args[-1], str):
            args, name = args[:-1], args[-1]
        if len(args) != 1 and not (len(args) == 2 and isinstance(args[0], RDom)):
            raise _compile_error(f"{function} takes [rdom,] value[, name]")
        domain = args[0] if len(args) == 2 else RDom()
        parts = _core.reduce(function, domain._handle, _expr.operand(args[-1]), name)
        return tuple(map(Expr, parts)) if gives_tuple else Expr(parts[0])

    reduce.__name__ = reduce.__qualname__ = function
    return reduce


sum: _Function[..., Expr] = _reduction("sum")
product: _Function[..., Expr] = _reduction("product")
minimum: _Function[..., Expr] = _reduction("minimum")
maximum: _Function[..., Expr] = _reduction("maximum")
argmin: _Function[..., tuple[Expr, ...]] = _reduction("argmin", gives_tuple=True)
argmax: _Function[..., tuple[Expr, ...]] = _reduction("argmax", gives_tuple=True)


def vars(names: str) -> tuple[Var, ...]:
    """`x, y = vars("x y")`"""
    return tuple(map(Var, names.split()))


def lambda_func(*args: ExprLike) -> Func:
    """`lambda_func(x, y, x + y)`"""
    if not args:
        raise _compile_error("lambda_func takes Vars, and then a value")
    return Func(_core.lambda_func([_expr.operand(arg) for arg in args]))


def evaluate(expr: Values) -> Any:
    """The number, or tuple of them, that an expression without Vars gives."""
    func = Func()
    func[()] = expr
    result = func.realize()
    return tuple(each[()] for each in result) if isinstance(result, tuple) else result[()]


evaluate_may_gpu = evaluate
