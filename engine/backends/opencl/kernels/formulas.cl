// The terms of combine.cl. A and B are an operator's inputs, and E is the gradient of its output.
// NAME_left and NAME_right are the gradients of A and B. For those of one input, B is the output.

#define COPY A
#define FILL parameter

#define ADD A + B
#define ADD_left E
#define ADD_right E
#define SUB A - B
#define SUB_left E
#define SUB_right -E
#define MUL A * B
#define MUL_left E * B
#define MUL_right E * A
#define DIV A / B
#define DIV_left E / B
#define DIV_right -E * A / B / B
#define MAXIMUM B > A || isnan(B) ? B : A
#define MAXIMUM_left B > A ? 0 : E
#define MAXIMUM_right B > A ? E : 0
#define MINIMUM B < A || isnan(B) ? B : A
#define MINIMUM_left B < A ? 0 : E
#define MINIMUM_right B < A ? E : 0
#define POW pow(A, B)
#define POW_left B == 0 ? 0 : E * B * pow(A, B - 1)
#define POW_right A > 0 ? E * pow(A, B) * log(A) : 0
#define PRELU A >= 0 ? A : A * B
#define PRELU_left A >= 0 ? E : E * B
#define PRELU_right A >= 0 ? 0 : E * A
#define SQUARED_DIFFERENCE (A - B) * (A - B)
#define SQUARED_DIFFERENCE_left 2 * E * (A - B)
#define SQUARED_DIFFERENCE_right 2 * E * (B - A)

#define COS cos(A)
#define COS_left -E * sin(A)
#define ELU A < 0 ? expm1(A) : A
#define ELU_left A < 0 ? E * (B + 1) : E
#define EXP exp(A)
#define EXP_left E * B
#define HARD_SWISH A * fmin(fmax(A + 3, 0), 6) * (1.0f / 6)
#define HARD_SWISH_left A <= -3 ? 0 : A >= 3 ? E : E * (A * (1.0f / 3) + 0.5f)
#define LEAKY_RELU A > 0 ? A : parameter * A
#define LEAKY_RELU_left A > 0 ? E : A < 0 || parameter >= 0 ? parameter * E : 0
#define LOG log(A)
#define LOG_left E / A
#define LOGISTIC 1 / (1 + exp(-A))
#define LOGISTIC_left E * B * (1 - B)
#define NEG -A
#define NEG_left -E
#define RSQRT 1 / sqrt(A)
#define RSQRT_left -E * B * B * B / 2
#define SIGN_BIT signbit(A)
#define SIGN_BIT_left 0
#define SIN sin(A)
#define SIN_left E * cos(A)
#define SQRT sqrt(A)
#define SQRT_left B > 0 ? E * 0.5f / B : 0
#define SQUARE A * A
#define SQUARE_left 2 * E * A
#define TANH tanh(A)
#define TANH_left E * (1 - B * B)

#define GELU_ROOT (M_SQRT1_2_F * M_2_SQRTPI_F)
#define GELU_GATE (erfc(-A * M_SQRT1_2_F) / 2)
#define GELU A * GELU_GATE
#define GELU_left E * (GELU_GATE + A * GELU_ROOT / 2 * exp(-A * A / 2))
#define GELU_TANH tanh(GELU_ROOT * (A + 0.044715f * A * A * A))
#define APPROXIMATE_GELU A * (1 + GELU_TANH) / 2
#define APPROXIMATE_GELU_left \
  E * (1 + GELU_TANH) * (1 + A * (1 - GELU_TANH) * GELU_ROOT * (1 + 3 * 0.044715f * A * A)) / 2

// For an L2 pool, whose mean square is A.
#define OVER_ROOT A > 0 ? E / sqrt(A) : 0
