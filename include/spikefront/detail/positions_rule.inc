// The rules that place a spike, for a kernel's numbers and for Highway's vectors alike. Highway has
// to compile them once for each instruction set, so a back end includes this in its own namespace.
//
// `Lanes` has the type `Value`, with + - * / and <, and the functions `of(number)`, `fma`,
// `choose(condition, yes, no)` and `inverse_root`, which is `1 / sqrt(x)` for an `x` not under 1.
// Each of those operations is rounded once, so all give equal bits.

/// One slot of a spike. An unused one is all zeros, and adds nothing to any sum.
template <class V>
struct Reading {
  V amplitude;
  V x;
  V y;
  V used;  ///< 1 or 0.
};

/// `readings(slot)` gives each of a spike's `slots`.
template <class Lanes, class Readings>
class Placer {
  using V = typename Lanes::Value;

 public:
  struct Point {
    V x;
    V y;
    V z;
  };

  SPIKEFRONT_RULE Placer(const Readings& readings, int slots) : readings_(readings), slots_(slots) {
    V total = of(0);
    V largest = of(0);
    V x = of(0);
    V y = of(0);
    V sites = of(0);
    for (int slot = 0; slot < slots; ++slot) {
      const Reading<V> reading = readings(slot);
      total = total + reading.amplitude;
      largest = at_least(largest, reading.amplitude);
      x = Lanes::fma(reading.amplitude, reading.x, x);
      y = Lanes::fma(reading.amplitude, reading.y, y);
      sites = sites + reading.used;
    }
    centre_.x = x / total;
    centre_.y = y / total;
    centre_.z = (centre_.x - centre_.x) + (centre_.y - centre_.y);  // 0, or NaN with them.
    scale_ = of(1) / largest;
    penalty_ = sites * of(1e-4);
  }

  SPIKEFRONT_RULE Point centre() const { return centre_; }

  /// Minimises `Σ(b − α·q)² − penalty·ln(1 + 10z)` by damped Gauss-Newton steps. A step that does
  /// not lower it is taken back, and tried again with more damping.
  SPIKEFRONT_RULE Point point_source() const {
    Point best{centre_.x, centre_.y, centre_.z + of(20)};
    Fit fit = fit_at(best, of(0));
    V damping = of(1e-2);
    for (int step = 0; step < steps; ++step) {
      const Point trial = step_from(best, fit, damping);
      const Fit tried = fit_at(trial, fit.strength);
      const auto better = tried.squares - fit.squares < penalty_ * log_ratio(trial.z, best.z);
      const auto keep = [&](V& kept, V other)
                            SPIKEFRONT_RULE_LAMBDA { kept = Lanes::choose(better, other, kept); };
      keep(best.x, trial.x), keep(best.y, trial.y), keep(best.z, trial.z);
      keep(fit.strength, tried.strength), keep(fit.squares, tried.squares);
      keep(fit.descent.x, tried.descent.x), keep(fit.descent.y, tried.descent.y);
      keep(fit.descent.z, tried.descent.z);
      keep(fit.xx, tried.xx), keep(fit.xy, tried.xy), keep(fit.xz, tried.xz);
      keep(fit.yy, tried.yy), keep(fit.yz, tried.yz), keep(fit.zz, tried.zz);
      damping = at_least(damping * Lanes::choose(better, of(1. / 3), of(6)), of(1e-5));
    }
    return best;
  }

 private:
  static constexpr int steps = 20;
  static constexpr double farthest = 150;  // From the centre, in x and in y.
  static constexpr double least_z = 1;
  static constexpr double most_z = 1500;

  /// The model at one point, with half of the cost's slope and curvature.
  struct Fit {
    V strength;  ///< The best α.
    V squares;
    Point descent;
    V xx, xy, xz, yy, yz, zz;
  };

  SPIKEFRONT_RULE static V of(double number) { return Lanes::of(number); }
  SPIKEFRONT_RULE static V at_least(V value, V low) {
    return Lanes::choose(value < low, low, value);
  }
  SPIKEFRONT_RULE static V within(V value, V low, V high) {
    return Lanes::choose(high < value, high, at_least(value, low));
  }

  /// `ln((1 + 10a) / (1 + 10b))` by its series, which is good to 10⁻⁶ for a ratio of ½ to 2.
  SPIKEFRONT_RULE static V log_ratio(V a, V b) {
    const V u = (a - b) / (a + b + of(0.2));
    const V square = u * u;
    V series = Lanes::fma(square, of(2. / 9), of(2. / 7));
    series = Lanes::fma(square, series, of(2. / 5));
    series = Lanes::fma(square, series, of(2. / 3));
    return u * Lanes::fma(square, series, of(2));
  }

  /// Residuals are taken from a `guess` of α, so that little is lost when their sums cancel.
  SPIKEFRONT_RULE Fit fit_at(const Point& point, V guess) const {
    // Sums of products of q, the residual r, and x, y and z: the slopes of q, that in z over -z.
    V qq = of(0), qr = qq, rr = qq, qx = qq, qy = qq, qz = qq, rx = qq, ry = qq, rz = qq;
    V xx = qq, xy = qq, xz = qq, yy = qq, yz = qq, zz = qq;
    const V height = point.z * point.z;
    const V less_guess = of(0) - guess;
    SPIKEFRONT_RULE_UNROLL
    for (int slot = 0; slot < slots_; ++slot) {
      const Reading<V> reading = readings_(slot);
      const V dx = reading.x - point.x;
      const V dy = reading.y - point.y;
      const V square = Lanes::fma(dx, dx, Lanes::fma(dy, dy, height));
      // A GPU takes a reciprocal much faster than it divides, above all into 0.
      const V q = reading.used * Lanes::inverse_root(square);
      const V r = Lanes::fma(less_guess, q, reading.amplitude * scale_);
      const V z = q * q * q;
      const V x = dx * z;
      const V y = dy * z;
      qq = Lanes::fma(q, q, qq), qr = Lanes::fma(q, r, qr), rr = Lanes::fma(r, r, rr);
      qx = Lanes::fma(q, x, qx), qy = Lanes::fma(q, y, qy), qz = Lanes::fma(q, z, qz);
      rx = Lanes::fma(r, x, rx), ry = Lanes::fma(r, y, ry), rz = Lanes::fma(r, z, rz);
      xx = Lanes::fma(x, x, xx), xy = Lanes::fma(x, y, xy), xz = Lanes::fma(x, z, xz);
      yy = Lanes::fma(y, y, yy), yz = Lanes::fma(y, z, yz), zz = Lanes::fma(z, z, zz);
    }

    // α follows the point, which takes the part along q out of the residual and of each slope.
    const V per_qq = of(1) / qq;
    const V change = qr * per_qq;
    const V flat = guess + change;
    const V steep = (of(0) - point.z) * flat;
    const V log_slope = of(1) / (point.z + of(0.1));
    const V lift = of(0.5) * penalty_ * log_slope;
    return {
        flat,
        rr - change * qr,
        {flat * (rx - change * qx), flat * (ry - change * qy), steep * (rz - change * qz) + lift},
        flat * flat * (xx - qx * qx * per_qq),
        flat * flat * (xy - qx * qy * per_qq),
        flat * steep * (xz - qx * qz * per_qq),
        flat * flat * (yy - qy * qy * per_qq),
        flat * steep * (yz - qy * qz * per_qq),
        steep * steep * (zz - qz * qz * per_qq) + lift * log_slope};
  }

  /// Solves the damped normal equations by elimination. A step at most halves or doubles `z`.
  SPIKEFRONT_RULE Point step_from(const Point& point, const Fit& fit, V damping) const {
    const V ridge = damping * (fit.xx + fit.yy + fit.zz);
    const V per_xx = of(1) / (fit.xx + ridge);
    const V y_on_x = fit.xy * per_xx;
    const V z_on_x = fit.xz * per_xx;
    const V per_yy = of(1) / (fit.yy + ridge - y_on_x * fit.xy);
    const V yz = fit.yz - y_on_x * fit.xz;
    const V z_on_y = yz * per_yy;
    const V descent_y = fit.descent.y - y_on_x * fit.descent.x;
    const V descent_z = fit.descent.z - z_on_x * fit.descent.x - z_on_y * descent_y;
    const V free_z = point.z + descent_z / (fit.zz + ridge - z_on_x * fit.xz - z_on_y * yz);

    // Each coordinate is bounded before the next is worked out, so that the next allows for it.
    const V z = within(within(free_z, of(0.5) * point.z, of(2) * point.z), of(least_z), of(most_z));
    const V y = within(point.y + descent_y * per_yy - z_on_y * (z - point.z),
                       centre_.y - of(farthest), centre_.y + of(farthest));
    const V x =
        within(point.x + fit.descent.x * per_xx - y_on_x * (y - point.y) - z_on_x * (z - point.z),
               centre_.x - of(farthest), centre_.x + of(farthest));
    return {x, y, z};
  }

  const Readings& readings_;
  int slots_;
  Point centre_;
  V scale_;    ///< Makes the largest amplitude 1.
  V penalty_;  ///< The weight of the logarithm against the sum of the squares.
};
