diagnostic network "sample"
node A
{
    name: "The first";
    type: discrete[2] = { "a0", "a1" };
    position: (10, 20);
}
node B { type is discrete[3] is { "b0", "b1", "b2" }; }
node C { type : discrete [ 2 ] = { "c0", "c1" }; }
probability(A) { 0.3, 0.7; }
probability(B) { 0.2, 0.3, 0.5; }
probability(C | A, B)
{
    (0, 0): 0.1, 0.9;
    (1, 0): 0.4, 0.6;
    (0, 1): 0.2, 0.8;
    default: 0.5, 0.5;
    (0, 2): 0.3, 0.7;
    (1, 2): 0.6, 0.4;
}
