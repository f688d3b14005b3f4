; mult(x, y, r) holds if multiplying x by y, by repeated addition, returns r.
; The clauses are satisfiable: for a positive x, the product is at least y.
(set-logic HORN)
(declare-fun mult (Int Int Int) Bool)
(assert (forall ((x Int) (y Int) (r Int))
  (=> (and (= y 0) (= r 0)) (mult x y r))))
(assert (forall ((x Int) (y Int) (r Int) (s Int))
  (=> (and (distinct y 0) (mult x (- y 1) s) (= r (+ s x))) (mult x y r))))
(assert (forall ((x Int) (y Int) (r Int))
  (=> (and (mult x y r) (> x 0)) (>= r y))))
(check-sat)
