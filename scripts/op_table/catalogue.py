"""Which ops castlint knows, and how to call each. What they do to dtypes is measured, not written here.

In `parameters`, a star marks an operand that decides the result's dtype, and a plus any other tensor, such as an index, a
mask or a state. A doubled mark is a sequence. In `example`, each `x(*shape)`, `index(*shape)` or `mask(*shape)` is the next
marked parameter, as a float, int64 or bool tensor; without a shape they are 4 by 4. A name with a slash is another use of
the same function.
`forms` says where the name lives: t in `torch`, m on a tensor, i on a tensor with a trailing
underscore, f in `torch.nn.functional`, n in `torch.nn`, as a layer built from `build`, and o in another package.
"""

import functools
from collections.abc import Iterator
from dataclasses import dataclass, replace


@dataclass(frozen=True)
class Op:
    forms: str
    name: str
    parameters: str
    example: str
    shaping: str = "broadcast"
    returns: str = "tensor"
    build: str = ""
    documented: str = ""  # for what was never run: the letters of the dtypes that its documentation allows

    @functools.cached_property
    def slots(self) -> list[str]:
        """The marked parameters. A sequence has two slots: one for its first item, and one for the others."""
        return [word for word in self.parameters.split() for _ in range(word.count("*") + word.count("+"))]


UNARY = "input*"
BINARY = "input* other*"
REDUCE = "input* dim keepdim"
LAYER = "input* weights*"
LOSS = "input* target*"

# fmt: off
GROUPS = [
    # Elementwise
    Op("tmi", "abs absolute acos acosh arccos arcsin arctan asin asinh atan atanh ceil cos cosh deg2rad digamma erf "
              "erfc erfinv exp exp2 expm1 floor frac i0 lgamma log log10 log1p log2 logit nan_to_num neg negative "
              "rad2deg reciprocal round rsqrt sgn sigmoid sign sin sinc sinh sqrt square tan tanh trunc relu "
              "bitwise_not logical_not", UNARY, "x()", "keep"),
    Op("tm", "angle isfinite isinf isnan isneginf isposinf signbit positive", UNARY, "x()", "keep"),
    Op("t", "special.expit special.erf special.gammaln special.logit special.log1p special.erfcx special.ndtri "
            "special.i1 special.entr selu celu", UNARY, "x()", "keep"),
    Op("tmi", "add sub subtract mul multiply div divide true_divide floor_divide remainder fmod atan2 hypot copysign "
              "xlogy bitwise_and bitwise_or bitwise_xor bitwise_left_shift bitwise_right_shift logical_and logical_or "
              "logical_xor eq ne lt le gt ge greater less not_equal", BINARY, "x(), x()"),
    Op("tm", "maximum minimum fmax fmin logaddexp isclose", BINARY, "x(), x()"),
    Op("tm", "heaviside", "input* values*", "x(), x()"),
    Op("tmi", "pow", "input* exponent*", "x(), x()"),
    Op("tmi", "addcmul addcdiv", "input* tensor1* tensor2*", "x(), x(), x()"),
    Op("tmi", "lerp", "input* end* weight*", "x(), x(), x()"),
    Op("tmi", "clamp clip", "input* min* max*", "x(), x(), x()"),
    Op("tmi", "clamp_min", "input* min*", "x(), x()"),
    Op("tmi", "clamp_max", "input* max*", "x(), x()"),
    Op("t", "where", "condition+ input* other*", "mask(), x(), x()"),
    Op("m", "where", "input* condition+ other*", "x(), mask(), x()"),
    Op("tmi", "masked_fill", "input* mask+ value+", "x(), mask(), 1"),
    Op("t", "polar", "abs* angle*", "x(), x()"),
    Op("t", "complex", "real* imag*", "x(), x()"),
    Op("t", "normal", "mean* std*", "x(), x()", "any"),
    Op("tmi", "bernoulli", UNARY, "x()", "keep"),
    Op("t", "poisson", UNARY, "x()", "keep"),
    Op("tm", "allclose", BINARY, "x(), x()", "scalar", "flag"),
    Op("tm", "equal", BINARY, "x(), x()", "scalar", "flag"),
    # Reductions and scans
    Op("tm", "sum mean nansum nanmean prod amax amin argmax argmin all any logsumexp", REDUCE, "x(), 1", "reduce"),
    Op("tm", "std var", "input* dim unbiased keepdim", "x(), 1", "reduce"),
    Op("tm", "count_nonzero", "input* dim", "x()", "reduce"),
    Op("tm", "norm", "input* p dim keepdim", "x()", "reduce"),
    Op("t", "linalg.norm linalg.vector_norm", "input* ord dim keepdim", "x()", "reduce"),
    Op("tm", "max min median", REDUCE, "x()", "reduce", "extremum"),
    Op("tm", "mode", REDUCE, "x()", "any", "indexed"),
    Op("tm", "kthvalue", "input* k", "x(), 1", "any", "indexed"),
    Op("tm", "topk", "input* k", "x(), 2", "keep", "indexed"),
    Op("tm", "sort cummax cummin", "input* dim", "x(), 1", "keep", "indexed"),
    Op("tm", "argsort logcumsumexp", "input* dim", "x(), 1", "keep"),
    Op("tmi", "cumsum cumprod", "input* dim", "x(), 1", "keep"),
    Op("tm", "softmax log_softmax", "input* dim dtype", "x(), 1", "keep"),
    Op("f", "softmax log_softmax softmin", "input* dim", "x(), 1", "keep"),
    Op("tm", "quantile nanquantile", "input* q+", "x(), 0.5", "any"),
    Op("tm", "trace", UNARY, "x()", "scalar"),
    Op("tm", "dist", BINARY, "x(), x()", "scalar"),
    Op("t", "std_mean var_mean", "input* dim", "x(), 1", "any", "many"),
    Op("tm", "nonzero argwhere", UNARY, "x()", "matrix"),
    Op("tm", "unique unique_consecutive diff", UNARY, "x()", "dimensioned"),
    Op("tm", "multinomial", UNARY, "x(), 1", "keep"),
    Op("t", "bucketize", "input* boundaries+", "x(4), x(4)", "any"),
    Op("t", "searchsorted", "sorted_sequence* input+", "x(4), x(4)", "any"),
    Op("t", "isin", "elements* test_elements+", "x(), x()", "keep"),
    Op("tm", "bincount", "input+ weights+", "index(4), x(4)", "dimensioned"),
    Op("tm", "histc", UNARY, "x()", "dimensioned"),
    Op("tm", "cov corrcoef", UNARY, "x()", "any"),
    Op("tm", "nanmedian", REDUCE, "x()", "reduce", "extremum"),
    Op("tm", "aminmax", UNARY, "x()", "any", "many"),
    Op("t", "trapezoid", "y* x*", "x(), x()", "any"),
    Op("tm", "renorm", UNARY, "x(), 2, 0, 1.0", "keep"),
    # Products
    Op("tm", "matmul", BINARY, "x(), x()", "matmul"),
    Op("tm", "mm", "input* mat2*", "x(), x()", "keep"),
    Op("tm", "bmm", "input* mat2*", "x(2, 4, 4), x(2, 4, 4)", "keep"),
    Op("tm", "mv", "input* vec*", "x(), x(4)", "shrink"),
    Op("tm", "dot vdot", BINARY, "x(4), x(4)", "scalar"),
    Op("tm", "inner", BINARY, "x(), x()", "any"),
    Op("tm", "outer ger", "input* vec2*", "x(4), x(4)", "grow"),
    Op("tm", "kron", BINARY, "x(), x()"),
    Op("tm", "cross", BINARY, "x(3, 3), x(3, 3), 1", "keep"),
    Op("tmi", "addmm", "input* mat1* mat2*", "x(), x(), x()", "dimensioned"),
    Op("tmi", "baddbmm", "input* batch1* batch2*", "x(2, 4, 4), x(2, 4, 4), x(2, 4, 4)", "dimensioned"),
    Op("tm", "addbmm", "input* batch1* batch2*", "x(), x(2, 4, 4), x(2, 4, 4)", "dimensioned"),
    Op("tm", "addmv", "input* mat* vec*", "x(4), x(), x(4)", "dimensioned"),
    Op("tm", "addr", "input* vec1* vec2*", "x(), x(4), x(4)", "dimensioned"),
    Op("t", "linalg.cross", BINARY, "x(3, 3), x(3, 3)", "keep"),
    Op("t", "linalg.vecdot", "x* y*", "x(), x()", "any"),
    Op("t", "linalg.multi_dot", "tensors**", "[x(), x()]", "any"),
    Op("tm", "matrix_power", UNARY, "x(), 2", "keep"),
    Op("t", "pdist", UNARY, "x()", "dimensioned"),
    Op("t", "tensordot", "a* b*", "x(), x(), 1", "any"),
    Op("t", "einsum", "equation operands**", "'ij,jk->ik', x(), x()", "any"),
    Op("t", "einsum/outer", "equation operands**", "'i,j->ij', x(4), x(4)", "any"),
    Op("t", "cdist", "x1* x2*", "x(), x()", "dimensioned"),
    Op("tm", "inverse pinverse matrix_exp cholesky cholesky_inverse", UNARY, "x()", "keep"),
    Op("t", "linalg.inv linalg.pinv linalg.cholesky linalg.matrix_exp", UNARY, "x()", "keep"),
    Op("t", "det logdet linalg.det linalg.svdvals linalg.eigvalsh linalg.matrix_norm linalg.matrix_rank linalg.eigvals "
            "linalg.cond", UNARY, "x()", "any"),
    Op("t", "cholesky_solve", "input* input2*", "x(), x()", "dimensioned"),
    Op("t", "linalg.solve_triangular", "input* B*", "x(), x(), upper=True", "dimensioned"),
    Op("t", "linalg.lstsq", "input* b*", "x(), x()", "any", "other"),
    Op("t", "linalg.eig linalg.lu_factor linalg.inv_ex linalg.cholesky_ex", UNARY, "x()", "any", "other"),
    Op("t", "svd_lowrank pca_lowrank", "A*", "x(), 2", "any", "other"),
    Op("t", "stft", "input* n_fft hop_length win_length window+", "x(64), 16, window=x(16), return_complex=True", "any", "other"),
    Op("t", "linalg.solve", "A* B*", "x(), x()", "dimensioned"),
    Op("t", "linalg.qr", UNARY, "x()", "keep", "many"),
    Op("t", "svd linalg.svd linalg.eigh linalg.slogdet", UNARY, "x()", "any", "stateful"),
    Op("t", "fft.fft fft.ifft fft.rfft fft.irfft fft.fft2 fft.ifft2 fft.rfft2 fft.irfft2 fft.fftn fft.ifftn fft.rfftn "
            "fft.irfftn", UNARY, "x()", "keep"),
    Op("t", "view_as_complex", UNARY, "x(4, 2)", "shrink"),
    Op("t", "view_as_real", UNARY, "x()", "grow"),
    Op("t", "real imag", UNARY, "x()", "keep"),
    # Shapes and copies
    Op("tmi", "t detach", UNARY, "x()", "keep", "view"),
    Op("tm", "clone conj fliplr flipud", UNARY, "x()", "keep", "view"),
    Op("m", "contiguous", UNARY, "x()", "keep", "view"),
    Op("t", "fft.fftshift fft.ifftshift rot90", UNARY, "x()", "keep", "view"),
    Op("tmi", "tril triu", UNARY, "x()", "keep", "view"),
    Op("tmi", "transpose", UNARY, "x(), 0, 1", "keep", "view"),
    Op("tm", "swapaxes movedim moveaxis roll", UNARY, "x(), 0, 1", "keep", "view"),
    Op("tm", "permute flip", UNARY, "x(), (1, 0)", "keep", "view"),
    Op("tm", "narrow", UNARY, "x(), 0, 0, 2", "keep", "view"),
    Op("tm", "select", UNARY, "x(), 0, 0", "shrink", "view"),
    Op("tmi", "unsqueeze", UNARY, "x(), 0", "grow", "view"),
    Op("tmi", "squeeze", UNARY, "x()", "squeeze", "view"),
    Op("tm", "reshape broadcast_to", UNARY, "x(), (4, 4)", "reshape", "view"),
    Op("m", "view expand repeat", UNARY, "x(), 4, 4", "reshape", "view"),
    Op("m", "view_as reshape_as expand_as", UNARY, "x(), mask()", "any", "view"),
    Op("tm", "flatten ravel diag diagonal diag_embed", UNARY, "x()", "dimensioned", "view"),
    Op("tm", "unflatten", UNARY, "x(), 0, (2, 2)", "dimensioned", "view"),
    Op("tm", "tile", UNARY, "x(), (2, 2)", "dimensioned", "view"),
    Op("tm", "repeat_interleave", "input* repeats+", "x(), 2", "dimensioned", "view"),
    Op("m", "unfold", UNARY, "x(), 0, 2, 1", "dimensioned", "view"),
    Op("tm", "as_strided", UNARY, "x(), (2,), (1,)", "any", "view"),
    Op("tm", "chunk split tensor_split", UNARY, "x(), 2", "keep", "many"),
    Op("tm", "unbind", UNARY, "x()", "shrink", "many"),
    Op("t", "cat concat concatenate hstack vstack dstack column_stack", "tensors**", "[x(), x()]", "dimensioned"),
    Op("t", "stack", "tensors**", "[x(), x()]", "grow"),
    Op("t", "nn.utils.rnn.pad_sequence", "sequences**", "[x(), x()]", "grow"),
    Op("t", "nn.utils.rnn.pack_padded_sequence", "input* lengths+", "x(), index(4)", "any", "other"),
    Op("t", "block_diag", "operands**", "x(), x()", "matrix"),
    Op("t", "cartesian_prod", "operands**", "x(4), x(4)", "dimensioned"),
    Op("t", "meshgrid", "operands**", "x(4), x(4), indexing='ij'", "dimensioned", "many"),
    Op("t", "zeros_like ones_like empty_like rand_like randn_like", UNARY, "x()", "keep", "like"),
    Op("t", "full_like", "input* fill_value", "x(), 1", "keep", "like"),
    Op("t", "randint_like", UNARY, "x(), 2", "keep", "like"),
    # Indexing
    Op("tm", "gather", "input* dim index+", "x(), 0, index()", "keep", "view"),
    Op("tm", "index_select", "input* dim index+", "x(), 0, index(2)", "keep", "view"),
    Op("tm", "masked_select", "input* mask+", "x(), mask()", "dimensioned", "view"),
    Op("tm", "take", "input* index+", "x(), index(2)", "any", "view"),
    Op("tm", "take_along_dim", "input* indices+", "x(), index(2)", "any", "view"),
    Op("m", "__getitem__", "input* index+", "x(), index(4)", "any", "view"),
    Op("m", "__setitem__", "input* index+ values*", "x(), index(4), x()", "keep", "self"),
    Op("tmi", "index_fill", "input* dim index+ value", "x(), 0, index(2), 1", "keep"),
    Op("tmi", "index_add index_copy", "input* dim index+ source*", "x(), 0, index(4), x()", "keep"),
    Op("tmi", "scatter scatter_add", "input* dim index+ src*", "x(), 0, index(), x()", "keep"),
    Op("tmi", "scatter_reduce", "input* dim index+ src*", "x(), 0, index(), x(), 'sum'", "keep"),
    Op("tmi", "index_reduce", "input* dim index+ source*", "x(), 0, index(4), x(), 'amax'", "keep"),
    Op("tmi", "masked_scatter", "input* mask+ source*", "x(), mask(), x()", "keep"),
    Op("i", "index_put", "input* indices+ values*", "x(), (index(4),), x()", "keep"),
    # In place only
    Op("i", "copy", "input* src*", "x(), x()", "keep"),
    Op("i", "fill fill_diagonal", "input* value", "x(), 1", "keep"),
    Op("i", "zero normal uniform random exponential log_normal cauchy requires_grad share_memory", UNARY, "x()", "keep"),
    Op("t", "nn.init.orthogonal_ nn.init.trunc_normal_ nn.init.xavier_uniform_ nn.init.kaiming_normal_", "tensor*", "x()",
       "keep", "self"),
    Op("i", "resize", UNARY, "x(), 2, 2", "reshape"),
    Op("i", "resize_as", UNARY, "x(), x()", "any"),
    # Leaving PyTorch, and casting; the evaluator gives their results
    Op("m", "item", UNARY, "x(1)", "scalar", "flag"),
    Op("m", "tolist numpy", UNARY, "x()", "scalar", "flag"),
    Op("m", "to", UNARY, "x(), 'cpu'", "keep", "view"),
    # torch.nn.functional
    Op("f", "relu relu6 elu selu celu gelu silu mish leaky_relu hardtanh hardswish hardsigmoid softplus softsign "
            "logsigmoid tanhshrink sigmoid tanh glu dropout alpha_dropout gumbel_softmax", UNARY, "x()", "keep"),
    Op("f", "normalize", "input* p dim eps", "x()", "keep"),
    Op("f", "dropout2d", UNARY, "x(1, 4, 4, 4)", "keep"),
    Op("f", "linear", "input* weight* bias*", "x(), x(), x(4)", "keep"),
    Op("f", "embedding", "input+ weight*", "index(), x()", "dimensioned"),
    Op("f", "embedding_bag", "input+ weight*", "index(), x()", "matrix"),
    Op("f", "prelu", "input* weight*", "x(), x(4)", "keep"),
    Op("f", "batch_norm", "input* running_mean+ running_var+ weight+ bias+", "x(), x(4), x(4), x(4), x(4), True", "keep"),
    Op("f", "local_response_norm", UNARY, "x(1, 4, 4, 4), 2", "keep"),
    Op("f", "one_hot", UNARY, "x()", "grow"),
    Op("tf", "conv1d conv_transpose1d", "input* weight* bias*", "x(1, 4, 4), x(4, 4, 1), x(4)", "keep"),
    Op("tf", "conv2d conv_transpose2d", "input* weight* bias*", "x(1, 4, 4, 4), x(4, 4, 1, 1), x(4)", "keep"),
    Op("tf", "conv3d", "input* weight* bias*", "x(1, 4, 2, 2, 2), x(4, 4, 1, 1, 1), x(4)", "keep"),
    Op("f", "layer_norm", "input* normalized_shape weight* bias*", "x(), (4,), x(4), x(4)", "keep"),
    Op("f", "group_norm", "input* num_groups weight* bias*", "x(), 2, x(4), x(4)", "keep"),
    Op("f", "rms_norm", "input* normalized_shape weight*", "x(), (4,), x(4)", "keep"),
    Op("f", "instance_norm", UNARY, "x(1, 4, 4)", "keep"),
    Op("f", "avg_pool1d max_pool1d adaptive_avg_pool1d adaptive_max_pool1d", UNARY, "x(1, 4, 4), 2", "keep"),
    Op("f", "avg_pool2d max_pool2d adaptive_avg_pool2d adaptive_max_pool2d pixel_shuffle pixel_unshuffle interpolate",
       UNARY, "x(1, 4, 4, 4), 2", "keep"),
    Op("f", "avg_pool3d max_pool3d adaptive_avg_pool3d", UNARY, "x(1, 4, 2, 2, 2), 2", "keep"),
    Op("f", "unfold", UNARY, "x(1, 4, 4, 4), 2", "dimensioned"),
    Op("f", "fold", UNARY, "x(1, 4, 4), 3, 2", "dimensioned"),
    Op("f", "pad", "input* pad mode value", "x(), (1, 1)", "keep", "view"),
    Op("f", "grid_sample", "input* grid*", "x(1, 4, 4, 4), x(1, 4, 4, 2), align_corners=False", "keep"),
    Op("f", "affine_grid", "theta*", "x(1, 2, 3), (1, 1, 2, 2), False", "dimensioned"),
    Op("f", "scaled_dot_product_attention", "query* key* value* attn_mask+",
       "x(1, 2, 4, 4), x(1, 2, 4, 4), x(1, 2, 4, 4), attn_mask=x()", "keep"),
    Op("tf", "cosine_similarity", "x1* x2* dim eps", "x(), x()", "any"),
    Op("f", "pairwise_distance", "x1* x2*", "x(), x()", "any"),
    Op("f", "mse_loss l1_loss smooth_l1_loss huber_loss kl_div poisson_nll_loss soft_margin_loss hinge_embedding_loss "
            "multilabel_soft_margin_loss", LOSS, "x(), x()", "loss"),
    Op("f", "binary_cross_entropy", "input* target* weight+", "x(), x(), x(4)", "loss"),
    Op("f", "binary_cross_entropy_with_logits", "input* target* weight+ pos_weight+", "x(), x(), x(4), pos_weight=x(4)", "loss"),
    Op("f", "cross_entropy nll_loss", "input* target+ weight*", "x(), index(4), x(4)", "loss"),
    Op("f", "cross_entropy/probabilities", "input* target* weight*", "x(), x(), x(4)", "loss"),
    Op("f", "multi_margin_loss", "input* target+", "x(), index(4)", "loss"),
    Op("f", "gaussian_nll_loss", "input* target* var*", "x(), x(), x()", "loss"),
    Op("f", "margin_ranking_loss", "input1* input2* target*", "x(4), x(4), x(4)", "loss"),
    Op("f", "cosine_embedding_loss", "input1* input2* target*", "x(), x(), x(4)", "loss"),
    Op("f", "triplet_margin_loss", "anchor* positive* negative*", "x(), x(), x()", "loss"),
    Op("f", "ctc_loss", "log_probs* targets+ input_lengths+ target_lengths+", "x(4, 2, 4), index(2, 1), index(2), index(2)", "loss"),
    # torch.nn
    Op("n", "Linear", LAYER, "x()", "keep", build="4, 4"),
    Op("n", "Bilinear", "input1* input2* weights*", "x(), x()", "keep", build="4, 4, 4"),
    Op("n", "Embedding", "input+ weights*", "index()", "dimensioned", build="4, 4"),
    Op("n", "EmbeddingBag", "input+ weights*", "index()", "matrix", build="4, 4"),
    Op("n", "Conv1d ConvTranspose1d", LAYER, "x(1, 4, 4)", "keep", build="4, 4, 1"),
    Op("n", "Conv2d ConvTranspose2d", LAYER, "x(1, 4, 4, 4)", "keep", build="4, 4, 1"),
    Op("n", "Conv3d ConvTranspose3d", LAYER, "x(1, 4, 2, 2, 2)", "keep", build="4, 4, 1"),
    Op("n", "LayerNorm RMSNorm BatchNorm1d PReLU", LAYER, "x()", "keep", build="4"),
    Op("n", "GroupNorm", LAYER, "x()", "keep", build="2, 4"),
    Op("n", "BatchNorm2d", LAYER, "x(1, 4, 4, 4)", "keep", build="4"),
    Op("n", "BatchNorm3d", LAYER, "x(1, 4, 2, 2, 2)", "keep", build="4"),
    Op("n", "InstanceNorm2d", UNARY, "x(1, 4, 4, 4)", "keep", build="4"),
    Op("n", "InstanceNorm1d", UNARY, "x(1, 4, 4)", "keep", build="4"),
    Op("n", "InstanceNorm3d", UNARY, "x(1, 4, 2, 2, 2)", "keep", build="4"),
    Op("n", "LSTM", "input* hx++ weights*", "x(2, 2, 4), (x(1, 2, 4), x(1, 2, 4))", "keep", "two-states", build="4, 4"),
    Op("n", "GRU RNN", "input* hx+ weights*", "x(2, 2, 4), x(1, 2, 4)", "keep", "one-state", build="4, 4"),
    Op("n", "LSTMCell", "input* hx++ weights*", "x(), (x(), x())", "keep", "stateful", build="4, 4"),
    Op("n", "GRUCell RNNCell", "input* hx+ weights*", "x(), x()", "keep", build="4, 4"),
    Op("n", "MultiheadAttention", "query* key* value* key_padding_mask+ need_weights attn_mask+ weights*",
       "x(), x(), x(), mask(4), attn_mask=mask()", "keep", "stateful", build="4, 2"),
    Op("n", "TransformerEncoderLayer", "src* src_mask+ src_key_padding_mask+ weights*", "x(4, 2, 4), x()", "keep", build="4, 2, 8"),
    Op("n", "TransformerDecoderLayer", "tgt* memory* tgt_mask+ memory_mask+ tgt_key_padding_mask+ weights*",
       "x(4, 2, 4), x(4, 2, 4)", "keep", build="4, 2, 8"),
    Op("n", "Transformer", "src* tgt* src_mask+ tgt_mask+ weights*", "x(4, 2, 4), x(4, 2, 4)", "keep", build="4, 2, 1, 1, 8"),
    Op("n", "ReLU ReLU6 LeakyReLU ELU SELU GELU SiLU Mish Sigmoid Tanh Softplus Hardswish Hardsigmoid Hardtanh GLU "
            "LogSigmoid CELU Softsign Tanhshrink Dropout AlphaDropout", UNARY, "x()", "keep"),
    Op("n", "Softmax LogSoftmax", UNARY, "x()", "keep", build="1"),
    Op("n", "Flatten", UNARY, "x()", "dimensioned", "view"),
    Op("n", "AvgPool1d MaxPool1d AdaptiveAvgPool1d AdaptiveMaxPool1d ReflectionPad1d ReplicationPad1d", UNARY, "x(1, 4, 4)",
       "keep", build="2"),
    Op("n", "AvgPool3d MaxPool3d AdaptiveAvgPool3d", UNARY, "x(1, 4, 2, 2, 2)", "keep", build="2"),
    Op("n", "AvgPool2d MaxPool2d AdaptiveAvgPool2d AdaptiveMaxPool2d PixelShuffle PixelUnshuffle Upsample ZeroPad2d "
            "ReflectionPad2d ReplicationPad2d", UNARY, "x(1, 4, 4, 4)", "keep", build="2"),
    Op("n", "Dropout2d", UNARY, "x(1, 4, 4, 4)", "keep"),
    Op("n", "MSELoss L1Loss SmoothL1Loss HuberLoss KLDivLoss", LOSS, "x(), x()", "loss"),
    Op("n", "BCELoss", "input* target* weight+", "x(), x()", "loss", build="weight=x(4)"),
    Op("n", "BCEWithLogitsLoss", "input* target* weight+ pos_weight+", "x(), x()", "loss", build="weight=x(4), pos_weight=x(4)"),
    Op("n", "CrossEntropyLoss NLLLoss", "input* target+ weight*", "x(), index(4)", "loss", build="weight=x(4)"),
    Op("n", "CrossEntropyLoss/probabilities", "input* target* weight*", "x(), x()", "loss", build="weight=x(4)"),
    # Other packages, which are run only on the GPU
    Op("o", "torchvision.ops.nms", "boxes* scores*", "x(), x(4), 0.5", "dimensioned"),
    Op("o", "torchvision.ops.box_iou", "boxes1* boxes2*", "x(), x()", "dimensioned"),
    Op("o", "torchvision.ops.roi_align", "input* boxes+", "x(1, 4, 4, 4), [x()], 2", "keep"),
    Op("o", "flash_attn.flash_attn_func flash_attn.flash_attn_varlen_func", "q* k* v*", "", "any", "other", documented="hg"),
    Op("o", "flash_attn.flash_attn_qkvpacked_func flash_attn.flash_attn_varlen_qkvpacked_func", "qkv*", "", "any", "other",
       documented="hg"),
    Op("o", "flash_attn.flash_attn_kvpacked_func flash_attn.flash_attn_varlen_kvpacked_func", "q* kv*", "", "any", "other",
       documented="hg"),
]
# fmt: on

PREFIXES = {"t": "torch.", "m": "Tensor.", "i": "Tensor.", "f": "torch.nn.functional.", "n": "torch.nn.", "o": ""}


def ops() -> Iterator[Op]:
    """Yield one Op for each full name, with a single form."""
    for group in GROUPS:
        for name in group.name.split():
            for form in group.forms:
                full = PREFIXES[form] + name + ("_" if form == "i" else "")
                yield replace(group, forms=form, name=full, returns="self" if form == "i" else group.returns)
